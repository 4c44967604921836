import { existsSync } from 'node:fs';
import type { Catalogue, KindInfo, KubeObject } from '#contracts';
import {
  type Answer,
  CRD,
  type Fact,
  MemorySource,
  NAMESPACE,
  type Query,
  type Reads,
  groupOf,
  qualifiedKind,
  takeSnapshot,
} from '#ownership';
import { type SeenKind, dumpCatalogue, readDump } from '#policy';
import type { Survey, Unread } from './survey.js';

interface Dumped {
  readonly kinds: Map<string, SeenKind>;
  readonly crds: KubeObject[];
  readonly namespaces: Set<string>;
}

/** `NAME=FILE` names the dump's cluster, unless a file is called so. */
function splitSource(source: string, defaultName: string): [cluster: string, path: string] {
  const at = source.indexOf('=');
  return at > 0 && !existsSync(source) ? [source.slice(0, at), source.slice(at + 1)] : [defaultName, source];
}

/** Enough of a kind to take a snapshot, before the whole dump has shown the catalogue. */
const provisional = (kind: string, { apiVersion, namespaced }: SeenKind): KindInfo => ({
  kind,
  version: groupOf(kind) ? apiVersion.slice(groupOf(kind).length + 1) : apiVersion,
  namespaced,
  plural: '',
  singular: '',
  shortNames: [],
  watchable: true,
  deletable: true,
});

/** A CRD without its schemas, which are most of it. */
function namesOf({ apiVersion, kind, metadata, spec }: KubeObject): KubeObject {
  const { versions, ...rest } = (spec ?? {}) as { versions?: unknown };
  const light = Array.isArray(versions)
    ? versions.map((each) => ({ ...(each as object), schema: undefined }))
    : versions;
  return { apiVersion, kind, metadata: { name: metadata.name }, spec: { ...rest, versions: light } };
}

/** kubectl dumps. What a dump lacks altogether, a kind or a namespace, is unknown and not gone. */
export class DumpSurvey implements Survey {
  readonly catalogues = new Map<string, Catalogue>();
  readonly unread: Unread[] = [];
  private readonly memory = new MemorySource();
  private readonly dumped = new Map<string, Dumped>();

  constructor(
    private readonly namespace: string | undefined,
    private readonly progress: (text: string) => void,
  ) {}

  /** Kinds cannot be resolved until the end, so every object keeps `reads`. */
  async read(sources: readonly string[], defaultName: string, reads: Reads): Promise<this> {
    for (const [cluster, path] of sources.map((source) => splitSource(source, defaultName))) {
      const dumped = this.dumped.get(cluster) ?? { kinds: new Map(), crds: [], namespaces: new Set() };
      this.dumped.set(cluster, dumped);
      const onProgress = (bytes: number, total?: number): void =>
        this.progress(`reading ${path}: ${total ? `${Math.floor((100 * bytes) / total)}%` : `${bytes >> 20} MiB`}`);
      for await (const objects of readDump(path, { onProgress }))
        for (const raw of objects) this.take(cluster, dumped, raw, reads);
    }
    for (const [cluster, { kinds, crds }] of this.dumped) {
      const catalogue = dumpCatalogue([...kinds.values()], crds);
      this.catalogues.set(cluster, catalogue);
      this.memory.setCluster(cluster, { catalogue });
      for (const kind of kinds.keys()) this.memory.setListed(cluster, kind);
    }
    return this;
  }

  facts(): Fact[] {
    return this.memory
      .liveFacts()
      .filter(({ object }) => this.namespace === undefined || object.metadata.namespace === this.namespace);
  }

  surroundings(): Promise<Fact[]> {
    return Promise.resolve(this.memory.liveFacts());
  }

  async answer(queries: readonly Query[]): Promise<Answer[]> {
    return (await this.memory.answer(queries)).map((answer, i) => this.gapFor(queries[i]) ?? answer);
  }

  private take(cluster: string, dumped: Dumped, raw: KubeObject, reads: Reads): void {
    const { namespace } = raw.metadata;
    const seen = { apiVersion: raw.apiVersion ?? '', kind: raw.kind ?? '', namespaced: Boolean(namespace) };
    const kind = qualifiedKind(seen);
    dumped.kinds.set(kind, seen);
    if (namespace) dumped.namespaces.add(namespace);
    if (kind === CRD) dumped.crds.push(namesOf(raw));
    const object = takeSnapshot(raw, provisional(kind, seen), reads);
    // Objects without a UID are told apart by place, and so need their kind too.
    if (!raw.metadata.uid) object.metadata.uid += `/${kind}`;
    this.memory.observe({ cluster, kind, object, paths: reads.paths, at: Date.now(), via: 'list' });
  }

  private gapFor(query: Query | undefined): Answer | undefined {
    const dumped = query?.type === 'objects' ? this.dumped.get(query.cluster) : undefined;
    if (query?.type !== 'objects' || !dumped) return undefined;
    const { cluster, kind, namespace, contents } = query;
    if (dumped.kinds.has(kind)) {
      const covered =
        namespace === undefined || contents || dumped.namespaces.has(namespace) || dumped.kinds.has(NAMESPACE);
      return covered
        ? undefined
        : { blind: `the dump has nothing from the namespace ${namespace}; dump with -A, and add namespaces` };
    }
    // A kind without objects cannot be dumped, so no dump could ever vouch for all of a Namespace's contents.
    if (contents)
      this.report(
        cluster,
        NAMESPACE,
        'the contents of Namespaces and CRDs were checked only for the kinds in the dump',
      );
    if (contents || kind === CRD) return { facts: [] };
    this.report(cluster, kind, 'not in the dump');
    return { blind: `the dump has no ${kind} at all; add that kind to it` };
  }

  private report(cluster: string, kind: string, reason: string): void {
    if (!this.unread.some((each) => each.cluster === cluster && each.kind === kind && each.reason === reason))
      this.unread.push({ cluster, kind, reason });
  }
}
