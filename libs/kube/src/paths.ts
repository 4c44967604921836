import type { KindInfo } from '#contracts';
import { groupOf } from '#ownership';
import type { ListOptions } from './cluster.js';
import { KubeError, quoted } from './errors.js';

const NOT_A_SEGMENT = /^\.{0,2}$|[/%\p{Surrogate}]/u;
const LABEL_VALUE = /^(?:[a-z\d](?:[\w.-]{0,61}[a-z\d])?)?$/i;
const LABEL_KEY = /^(?:[a-z\d.-]{1,253}\/)?[a-z\d](?:[\w.-]{0,61}[a-z\d])?$/i;

/** Builds one cluster's URLs. Text that could change a URL's meaning is escaped or refused. */
export class Paths {
  constructor(private readonly cluster: string) {}

  groupVersion(group: string, version: string): string {
    return `${group ? `/apis/${this.segment('group', group)}` : '/api'}/${this.segment('version', version)}`;
  }

  /** Across all namespaces, when none is given. */
  collection(kind: KindInfo, namespace?: string): string {
    const within =
      kind.namespaced && namespace !== undefined ? `/namespaces/${this.segment('namespace', namespace)}` : '';
    return `${this.groupVersion(groupOf(kind.kind), kind.version)}${within}/${this.segment('resource', kind.plural)}`;
  }

  object(kind: KindInfo, namespace: string | undefined, name: string): string {
    return `${this.collection(kind, namespace ?? '')}/${this.segment('name', name)}`;
  }

  selectors({ name, labels = {} }: ListOptions): URLSearchParams {
    const query = new URLSearchParams();
    if (name !== undefined) query.set('fieldSelector', `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`);
    // Label selectors have no escapes.
    const terms = Object.entries(labels).map(([key, given]) => {
      const values = [given].flat();
      const bad = values.find((value) => !LABEL_KEY.test(key) || !LABEL_VALUE.test(value));
      if (bad !== undefined || values.length === 0) throw this.impossible('label', `${key}=${bad ?? ''}`);
      return values.length === 1 ? `${key}=${values[0]}` : `${key} in (${values.join()})`;
    });
    if (terms.length > 0) query.set('labelSelector', terms.join(','));
    return query;
  }

  private segment(role: string, text: string | undefined): string {
    if (text === undefined || NOT_A_SEGMENT.test(text)) throw this.impossible(role, text ?? '');
    return encodeURIComponent(text);
  }

  private impossible(role: string, text: string): KubeError {
    return new KubeError(this.cluster, `${quoted(text)} cannot be a ${role} in Kubernetes; give a valid one`);
  }
}
