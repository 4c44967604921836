import {
  type AnswerCache,
  type ChildrenQuery,
  type Fact,
  type FactSource,
  idOf,
  isContainer,
  propagationOf,
} from '#ownership';

/** A check of the fingerprint, or an answer that was read ahead, serves the reads that follow it within this time. */
export const SAME_ROUND_MS = 100;
/** Reading ahead saves one round trip, which is nothing to a larger batch. */
const MOST_READ_AHEAD = 16;

const childrenOf = ({ cluster, object: { metadata } }: Fact): ChildrenQuery => ({
  type: 'children',
  cluster,
  uid: metadata.uid,
  namespace: metadata.namespace,
});

const takesChildren = ({ kind, object }: Fact): boolean =>
  !isContainer(kind) && propagationOf(object.metadata.finalizers) !== 'Orphan';

/**
 * A proof ends by asking for the objects' children. This has `ahead` read those while `judge` reads the owners from `source`.
 * If the owners turn out to be slow, the children are read again.
 */
export async function withChildrenAhead<Result>(
  facts: readonly Fact[],
  cache: AnswerCache,
  { source, ahead, elapsedMs }: { source: FactSource; ahead: FactSource; elapsedMs: () => number },
  judge: (source: FactSource) => Promise<Result>,
): Promise<Result> {
  const queries =
    facts.length > MOST_READ_AHEAD
      ? []
      : facts
          .filter(takesChildren)
          .map(childrenOf)
          .filter((query) => !cache.has(idOf(query)));
  if (queries.length === 0) return judge(source);
  const [ids, startedAt, answers] = [queries.map(idOf), elapsedMs(), ahead.answer(queries)];
  const over = Promise.allSettled([answers]);
  return judge({
    async answer(asked) {
      const places = asked.map((query) => ids.indexOf(idOf(query)));
      if (!places.includes(-1) && elapsedMs() - startedAt <= SAME_ROUND_MS) {
        const given = await answers;
        return places.map((place) => given[place]!);
      }
      // The listener keeps the version that it hears of last, so an earlier read must not end after a later one.
      if (asked.some(({ type }) => type === 'children')) await over;
      return source.answer(asked);
    },
  }).finally(() => over);
}
