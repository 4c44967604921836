import {
  type AnswerCache,
  type Fact,
  type FactSource,
  type Judgement,
  type Policy,
  type Querying,
  all,
  judge,
  runQueries,
} from '#ownership';

/** How a long computation shares its process with other work. */
export interface Pace {
  readonly isTurnUp: boolean;
  /** Lets the other work run if the turn is up. It throws to stop the computation. */
  giveWay(): Promise<void>;
}

export const UNPACED: Pace = { isTurnUp: false, giveWay: () => Promise.resolve() };

/** Once a pause is due, it yields an empty list of queries, which lets the source give other work a turn. */
export function* paced<Result>(decision: Querying<Result>, isPauseDue: () => boolean): Querying<Result> {
  for (;;) {
    while (isPauseDue()) yield [];
    const step = decision.next();
    if (step.done) return step.value;
    yield step.value;
  }
}

/** Runs decisions side by side, and gives way between them. */
export function decideAll<Result>(
  decisions: readonly Querying<Result>[],
  cache: AnswerCache,
  source: FactSource,
  pace: Pace,
): Promise<Result[]> {
  const yielding: FactSource = {
    async answer(queries) {
      const answers = await source.answer(queries);
      await pace.giveWay();
      return answers;
    },
  };
  return runQueries(all(decisions.map((each) => paced(each, () => pace.isTurnUp))), cache, yielding);
}

export const judgeAtPace = (
  facts: readonly Fact[],
  policies: readonly Policy[],
  source: FactSource,
  now: number,
  pace: Pace,
  cache: AnswerCache = new Map(),
): Promise<Judgement[]> =>
  decideAll(
    facts.map((fact) => judge(fact, policies, cache, now)),
    cache,
    source,
    pace,
  );
