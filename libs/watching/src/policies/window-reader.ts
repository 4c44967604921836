import { type UrgentMessage, WINDOW_OBJECT_LIMITS, message } from '#contracts';
import { KubeError } from '#kube';
import { groupOf } from '#ownership';
import { WINDOW_RESOURCE } from '#policy';
import { type Listed, ObjectReader, type Reading } from './object-reader.js';
import { packPolicyObjects } from './policy-objects.js';

/** Publishes one cluster's DeletionWindow objects. A cluster without the CRD has none. */
export class WindowReader extends ObjectReader {
  protected readonly resource = WINDOW_RESOURCE;
  protected readonly words = { plural: 'deletion windows', meanwhile: 'if their CRD is installed, nothing is deleted' };
  /** Whether the cluster had the CRD when this was last known. */
  private installed?: boolean;

  protected async fetch(): Promise<Listed> {
    try {
      const listed = await this.listAtMost(WINDOW_OBJECT_LIMITS.objects);
      this.installed = true;
      return listed;
    } catch (error) {
      // A role from before there were windows gets a 403 whether or not the CRD exists, so discovery must tell.
      const { kinds, staleGroups } = await this.cluster.discover();
      const { kind } = this.resource;
      this.installed = kinds.some((info) => info.kind === kind) || staleGroups.includes(groupOf(kind));
      if (this.installed || !(error instanceof KubeError) || ![403, 404].includes(error.status ?? 0)) throw error;
      return { objects: [] };
    }
  }

  protected started(reading: Reading): UrgentMessage {
    return message('dev.gleaner.windows.started', this.context.now(), reading);
  }

  protected listed(reading: Reading, { objects, version }: Listed): UrgentMessage {
    const found = { objects: packPolicyObjects(objects, WINDOW_OBJECT_LIMITS), installed: version !== undefined };
    return message('dev.gleaner.windows.listed', this.context.now(), { ...reading, ...found });
  }

  /** A window stays in force until a whole list lacks it. */
  protected deleted(): undefined {
    return undefined;
  }

  protected unreadable(reason: string): UrgentMessage {
    const data = { ...this.from, reason, ...(this.installed && { installed: true as const }) };
    return message('dev.gleaner.windows.unreadable', this.context.now(), data);
  }
}
