// How long the soak has things kept, and what must be left or gone at its end. It is pure.
import { nameOf } from '../support/fixtures.js';

const MINUTE = 60_000;
/** An hour is the least that Gleaner accepts for all but the history of unlinked objects. */
export const KEEP_MS = { unlinked: 2 * MINUTE, rest: 60 * MINUTE, kafka: 5 * MINUTE };

const PLANNER = ['--keep-unlinked', '2m', '--keep-events', '1h', '--keep-audit', '1h'];
const EXECUTOR = ['--keep-backups', '1h'];
export const KEEP_FLAGS = { watcher: [], planner: PLANNER, executor: EXECUTOR, run: [...PLANNER, ...EXECUTOR] };

/** An intent and its backup can be older than the deletion by an outage or two. */
export const SURELY_KEPT_MS = KEEP_MS.rest - 10 * MINUTE;
/** A deletion can be recorded late, and a dead pruner's lease has to run out. */
export const SURELY_PRUNED_MS = KEEP_MS.unlinked + 3 * MINUTE;

/** At most `count` of the items, from the first to the last. */
export const spread = (items, count) =>
  items.length <= count
    ? items
    : Array.from({ length: count }, (_, i) => items[Math.floor((i * items.length) / count)]);

/**
 * The UIDs whose backup counts as sound: those that are there at the end, and those that may have expired since they
 * were seen. Without `seen`, nobody could look in time.
 */
export function soundBackups({ left, seen, vanished, endedAt }) {
  const expired = [...vanished].filter(([uid, time]) => time < endedAt - SURELY_KEPT_MS && (seen?.has(uid) ?? true));
  return new Set([...left, ...expired.map(([uid]) => uid)]);
}

/**
 * `records` were read as they came, and `trail` has the ids that are left at `date`. `histories` holds samples of
 * objects, each with whether Gleaner `knows` its history: `linked` ones that went lately, and `unlinked` ones that went
 * long ago. `differences` come from `replay --verify`.
 */
export function judgePruning({ records, trail, date, histories: { linked, unlinked }, differences }) {
  const failure = (kind, words) => (object) => ({ kind, words: `${nameOf(object)}: ${words}`, uid: object.uid });
  const lost = records.filter(({ id, time }) => !trail.has(id) && Date.parse(time) > date - SURELY_KEPT_MS);
  return [
    ...lost.map(({ object }) => object).map(failure('pruned early', 'a record has left the trail')),
    ...linked.filter(({ knows }) => !knows).map(failure('pruned early', 'it had an owner, and its history is gone')),
    ...unlinked.filter(({ knows }) => knows).map(failure('not pruned', 'nothing linked it, and its history is left')),
    ...differences.map((words) => ({ kind: 'not from the log', words })),
  ];
}
