import { type Catalogue, type ObjectQuery, unlinkedPruned } from '#contracts';
import { type Policy, needsOf, resolveKind } from '#ownership';

interface StreamRef {
  readonly cluster: string;
  readonly kind: string;
}

/** Which kinds the policies of some time had watched. */
export class Coverage {
  private readonly needs = new Map<string, ReadonlyMap<string, unknown>>();

  /** `catalogues` leaves out retired clusters. */
  constructor(
    readonly policies: readonly Policy[],
    readonly catalogues: ReadonlyMap<string, Catalogue>,
  ) {}

  watches({ cluster, kind }: StreamRef): boolean {
    const catalogue = this.catalogues.get(cluster);
    if (catalogue && !this.needs.has(cluster)) this.needs.set(cluster, needsOf(this.policies, cluster, catalogue));
    return this.needs.get(cluster)?.has(kind) ?? false;
  }

  /** The streams in which an object so named would show, watched or not. */
  streamsFor({ cluster: only, kind: spelling }: ObjectQuery): StreamRef[] {
    return [...this.catalogues]
      .filter(([cluster]) => only === undefined || cluster === only)
      .flatMap(([cluster, catalogue]) => resolveKind(catalogue, spelling).map(({ kind }) => ({ cluster, kind })));
  }
}

export interface Pruned {
  readonly prunedBefore?: string;
  readonly unlinkedPrunedBefore?: string;
}

/** Why nothing is recorded under a name. */
export function absenceOf(
  query: ObjectQuery,
  coverage: Coverage,
  { prunedBefore, unlinkedPrunedBefore }: Pruned,
): { reason: 'NotWatched' | 'NeverSeen'; message: string } {
  const { cluster, namespace, name, uid } = query;
  const streams = coverage.streamsFor(query);
  const watched = streams.filter((stream) => coverage.watches(stream));
  const kind = (watched[0] ?? streams[0])?.kind;
  const where = cluster === undefined ? '' : ` in cluster ${cluster}`;
  const then = query.at === undefined ? '' : ' at that time';
  const unwatched = (message: string) => ({ reason: 'NotWatched', message }) as const;
  if (cluster !== undefined && !coverage.catalogues.has(cluster))
    return unwatched(`Gleaner watches no cluster ${cluster}; \`gleaner cluster list\` names those that it knows.`);
  if (kind === undefined) return unwatched(`Gleaner knows no kind ${query.kind}${where}; check its spelling.`);
  if (watched.length === 0)
    return unwatched(`${kind} ${then ? 'was' : 'is'} not watched${where}${then}, since no policy needs it.`);

  const what = `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}${uid ? ` with UID ${uid}` : ''}`;
  const some = watched.length < streams.length ? ' in some clusters' : '';
  const pruned = prunedBefore ? `; what ended before ${prunedBefore} may have been pruned` : '';
  const seen = unlinkedPrunedBefore ? 'has no record of' : then ? 'had not yet seen' : 'has never seen';
  const unlinked = unlinkedPrunedBefore ? ` ${unlinkedPruned(unlinkedPrunedBefore)}` : '';
  return {
    reason: 'NeverSeen',
    message: `Gleaner ${seen} ${what}${where}, though it watches the kind${some}${pruned}.${unlinked}`,
  };
}
