// A turn is one transaction that claims some clusters, and takes them through queueing, judging and advancing.
import type { PlanStep } from '#ownership';
import {
  type Outgoing,
  type Sql,
  appendAudit,
  claimClusters,
  readQueueLengths,
  queueReaders,
  readSetting,
  takeOutgoing,
  takeQueued,
} from '#store';
import { advanceClusters } from './advancing.js';
import type { ClockWatch } from './clock-watch.js';
import { judgeBatch } from './judging.js';
import { queueChangedKinds } from './queueing.js';

/** A turn takes the commands for this many objects itself. More would keep other clusters waiting for the budget's lock. */
const MOST_OBJECTS_SENT = 200;

export interface Turn {
  /** Those of the clusters that no other planner held. */
  readonly claimed: readonly string[];
  /** It did nothing, because `poll` has work that must come first. */
  readonly isDeferred?: boolean;
  readonly judged: number;
  /** How many entries are left in the queues that it did not empty. */
  readonly left: ReadonlyMap<string, number>;
  /** The clusters that it did not claim, and in which it queued objects. */
  readonly others: readonly string[];
  /** The clusters with a plan that may be able to move in a moment. */
  readonly blocked: readonly string[];
  readonly steps: readonly PlanStep[];
  /** The caller sends these after the commit. */
  readonly outgoing: readonly Outgoing[];
  /** There may be other commands to send. */
  readonly hasCommands: boolean;
}

const IDLE: Turn = {
  claimed: [],
  judged: 0,
  left: new Map(),
  others: [],
  blocked: [],
  steps: [],
  outgoing: [],
  hasCommands: false,
};

export interface TurnOptions {
  readonly clock?: ClockWatch;
  /** Leave the commands to `Sender.sendCommands`. */
  readonly keepsOutbox?: boolean;
}

/** `limits` has the clusters to claim, each with the most objects to judge there. */
export async function takeTurn(
  sql: Sql,
  limits: ReadonlyMap<string, number>,
  { clock, keepsOutbox }: TurnOptions = {},
): Promise<Turn> {
  const { clusters: claimed, isUnsettled } = await claimClusters(sql, [...limits.keys()]);
  const now = await sql.now();
  if (isUnsettled || clock?.jumpAt(now)) return { ...IDLE, isDeferred: true };
  if (claimed.length === 0) return IDLE;

  // They are sent together, and run in this order.
  const [spread, batch, setting] = await Promise.all([
    queueReaders(sql, claimed, now),
    takeQueued(sql, new Map([...limits].filter(([name]) => claimed.includes(name)))),
    readSetting(sql, claimed, now),
  ]);
  await queueChangedKinds(sql, setting.policies, spread.rescoped);
  const { planned, requeued, hasMarks, trail } = await judgeBatch(sql, claimed, batch, setting);
  const left = await readQueueLengths(sql, [...new Set([...batch.full, ...requeued, ...spread.rescoped])]);

  const waiting = [...new Set([...setting.waiting, ...planned])];
  const { steps, started, hasWaiting, blocked } = await advanceClusters(sql, waiting, setting);
  const sends = !keepsOutbox && started.reduce((sum, { objects }) => sum + objects, 0) <= MOST_OBJECTS_SENT;
  const ids = started.map(({ id }) => id);
  const outgoing = sends && ids.length > 0 ? await takeOutgoing(sql, ids) : [];
  await appendAudit(sql, trail);
  return {
    claimed,
    judged: batch.count,
    left,
    others: spread.queued.filter((name) => !claimed.includes(name)),
    blocked,
    steps,
    outgoing,
    hasCommands: hasMarks || hasWaiting || (!sends && ids.length > 0),
  };
}
