import pLimit from 'p-limit';
import { z } from 'zod';
import { type Catalogue, type KindInfo, digestOf } from '#contracts';
import { KubeError, invalidResponse, statusError } from './errors.js';
import type { Paths } from './paths.js';
import { statusIn } from './reply.js';
import type { Transport } from './transport.js';

const WHAT = 'discover its kinds';
const GROUP_VERSIONS_AT_ONCE = 16;
const ACCEPT = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** Go writes an empty list as null, or leaves it out. */
const listOf = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const names = { verbs: listOf(z.string()), shortNames: listOf(z.string()) };

const resource = z.object({
  resource: z.string(),
  responseKind: z.object({ kind: z.string().optional() }).nullish(),
  scope: z.string().optional(),
  singularResource: z.string().optional(),
  ...names,
});
const version = z.object({ version: z.string(), freshness: z.string().optional(), resources: listOf(resource) });
const group = z.object({ metadata: z.object({ name: z.string().optional() }).optional(), versions: listOf(version) });
type Version = z.infer<typeof version>;
type Group = z.infer<typeof group>;

const legacyVersion = z.object({ version: z.string() });
const root = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('APIGroupDiscoveryList'), items: listOf(group) }),
  z.object({ kind: z.literal('APIVersions'), versions: listOf(z.string()) }),
  z.object({
    kind: z.literal('APIGroupList'),
    groups: listOf(
      z.object({ name: z.string(), versions: listOf(legacyVersion), preferredVersion: legacyVersion.nullish() }),
    ),
  }),
]);
const legacyResources = z.object({
  groupVersion: z.string(),
  resources: listOf(
    z.object({
      name: z.string(),
      kind: z.string(),
      namespaced: z.boolean(),
      singularName: z.string().nullish(),
      ...names,
    }),
  ),
});

/** Versions come most preferred first, so a kind gets the best one that serves it. */
function kindsOf({ metadata, versions }: Group): KindInfo[] {
  const kinds = new Map<string, KindInfo>();
  for (const { version, resources } of versions)
    for (const { resource: plural, responseKind, scope, singularResource, verbs, shortNames } of resources) {
      const bare = responseKind?.kind;
      if (!bare || !verbs.includes('list') || plural.includes('/') || kinds.has(bare)) continue;
      kinds.set(bare, {
        kind: metadata?.name ? `${bare}.${metadata.name}` : bare,
        version,
        plural,
        singular: singularResource || bare.toLowerCase(),
        shortNames,
        namespaced: scope === 'Namespaced',
        watchable: verbs.includes('watch'),
        deletable: verbs.includes('delete'),
      });
    }
  // Replicas of the API server need not agree on the order within a group.
  return [...kinds.values()].sort((a, b) => (a.plural < b.plural ? -1 : 1));
}

/** Reads one cluster's catalogue, and remembers enough to make the next read cheap. */
export class Discovery {
  private readonly cached = new Map<string, { etag: string; groups: Group[] }>();
  private readonly inFlight = pLimit(GROUP_VERSIONS_AT_ONCE);
  private last?: { core: Group[]; named: Group[]; catalogue: Catalogue };

  constructor(
    private readonly cluster: string,
    private readonly transport: Transport,
    private readonly paths: Paths,
  ) {}

  /** With a `fingerprint`, it reads only from that cluster. */
  async read(fingerprint?: string): Promise<Catalogue> {
    const [core, named] = await Promise.all([this.groupsAt('/api', fingerprint), this.groupsAt('/apis', fingerprint)]);
    if (core === this.last?.core && named === this.last.named) return this.last.catalogue;
    const groups = [...core, ...named];
    let catalogue: Catalogue = {
      kinds: groups.flatMap(kindsOf),
      staleGroups: groups
        .filter(({ versions }) => versions.some(({ freshness }) => freshness === 'Stale'))
        .map(({ metadata }) => metadata?.name ?? ''),
    };
    if (this.last && digestOf(catalogue) === digestOf(this.last.catalogue)) catalogue = this.last.catalogue;
    this.last = { core, named, catalogue };
    return catalogue;
  }

  private async groupsAt(path: string, fingerprint?: string): Promise<Group[]> {
    const cached = this.cached.get(path);
    const headers = { accept: ACCEPT, ...(cached && { 'if-none-match': cached.etag }) };
    const reply = await this.transport.call({ method: 'GET', path, headers, operation: 'read', fingerprint });
    if (reply.code === 304 && cached) return cached.groups;
    if (reply.code !== 200) throw statusError(this.cluster, WHAT, reply.code, statusIn(reply.body));
    const { data } = root.safeParse(reply.body);
    if (!data) throw invalidResponse(this.cluster, WHAT, 'the answer is not that of a Kubernetes API server');

    if (data.kind === 'APIVersions') return [await this.legacyGroup('', data.versions, fingerprint)];
    if (data.kind === 'APIGroupList')
      return Promise.all(
        data.groups.map(({ name, versions, preferredVersion }) =>
          this.legacyGroup(
            name,
            [preferredVersion, ...versions].flatMap((each) => each?.version || []),
            fingerprint,
          ),
        ),
      );
    if (reply.headers.etag) this.cached.set(path, { etag: reply.headers.etag, groups: data.items });
    return data.items;
  }

  private async legacyGroup(name: string, versions: string[], fingerprint?: string): Promise<Group> {
    const read = [...new Set(versions)].map((version) =>
      this.inFlight(() => this.legacyVersion(name, version, fingerprint)),
    );
    return { metadata: { name }, versions: await Promise.all(read) };
  }

  private async legacyVersion(group: string, version: string, fingerprint?: string): Promise<Version> {
    const path = this.paths.groupVersion(group, version);
    const reply = await this.transport
      .call({ method: 'GET', path, operation: 'read', fingerprint })
      .catch((error: unknown) => {
        if (error instanceof KubeError) return undefined;
        throw error;
      });
    const data = reply?.code === 200 ? legacyResources.safeParse(reply.body).data : undefined;
    if (!data) return { version, freshness: 'Stale', resources: [] };
    const resources = data.resources.map(({ name, kind, namespaced, singularName, ...rest }) => ({
      resource: name,
      responseKind: { kind },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      singularResource: singularName ?? undefined,
      ...rest,
    }));
    return { version, resources };
  }
}
