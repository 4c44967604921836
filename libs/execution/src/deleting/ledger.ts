import { type AuditEntry, type Finding, type Reason, groupBy } from '#contracts';
import type { TakenAlong } from '#ownership';
import {
  type Database,
  type Deletion,
  type Backup,
  type Intent,
  type ItemResult,
  type IntentSnapshot,
  type Sql,
  appendAudit,
  appendEvents,
  backOff,
  closeIntents,
  dropSender,
  noteProgress,
  openIntents,
  queueUids,
  requestPutBack,
  writeBackups,
  writeInspections,
  writeItemResults,
  writeRefusals,
} from '#store';

/** One deletion that is about to be made, with its backups. */
export interface Intended {
  readonly intent: Intent;
  readonly backups: readonly Backup[];
}

export type Outcome = 'Deleted' | 'AlreadyGone' | 'Refused' | 'Failed';

export interface Result {
  readonly entry: Deletion;
  readonly outcome: Outcome;
  /** The object's row and its plan's loss. Absent for an intent whose plan is over. */
  readonly item?: { readonly id: string; readonly loss: string };
  /** Set when the live check contradicted the recorded state: what the findings should show instead. */
  readonly refusal?: { readonly reason?: Reason };
  /** What it takes along that is not in the recorded state, if that is why it was refused. */
  readonly found?: readonly TakenAlong[];
  /** Set once its owners were read again after the delete. With `owned`, it must be put back. */
  readonly rechecked?: { readonly owned?: Finding };
  /** The restore that puts it back. */
  readonly putBack?: string;
}

/** The objects that one sender held an intent for, and certainly did not delete. */
export interface Unsent {
  readonly sender: string;
  readonly uids: readonly string[];
}

export const recordOf = ({ entry, outcome }: Result): AuditEntry => ({ ...entry, outcome });

const uidOf = ({ intent }: Intended): string => intent.entry.object.uid;

/** Stores intents and their backups. Returns the UIDs that may now be deleted. */
export async function storeIntents(
  sql: Sql,
  entries: readonly Intended[],
  snapshot?: IntentSnapshot,
): Promise<Set<string>> {
  const open = await openIntents(
    sql,
    entries.map(({ intent }) => intent),
    snapshot,
  );
  const opened = entries.filter((entry) => open.has(uidOf(entry)));
  const isRetry = (each: Intended): boolean => open.get(uidOf(each))?.plan === each.intent.entry.plan;
  // A retry of the same version has its backup.
  const held = (each: Intended): boolean => {
    const [intent, { version }] = [open.get(uidOf(each)), each.intent];
    return isRetry(each) && intent !== undefined && intent.version === version;
  };
  await writeBackups(
    sql,
    opened.flatMap((each) => (snapshot && held(each) ? [] : each.backups)),
  );
  await appendAudit(
    sql,
    opened.filter((each) => !isRetry(each)).map(({ intent }) => ({ ...intent.entry, outcome: 'Intended' })),
  );
  return new Set(open.keys());
}

interface Owned {
  readonly entry: Deletion;
  readonly owned: Finding;
}

/** Queues one restore for each plan, and returns their ids by plan. */
export async function queuePutBacks(sql: Sql, all: readonly Owned[]): Promise<Map<string, string>> {
  const restores = new Map<string, string>();
  for (const [plan, ofPlan] of groupBy(all, ({ entry }) => entry.plan)) {
    const [{ entry, owned }] = ofPlan as [Owned];
    const uids = ofPlan.map((each) => each.entry.object.uid);
    const reason = `an owner returned while the plan was deleting: ${owned.message}`;
    restores.set(plan, await requestPutBack(sql, { plan, cluster: entry.object.cluster, targets: uids, reason }));
  }
  return restores;
}

/** The executor's writes: the intent before a deletion, and the outcome after it. */
export class Ledger {
  private readonly unsettled: { cluster: string; results: readonly Result[]; unsent?: Unsent }[] = [];

  constructor(private readonly database: Database) {}

  /** Makes the intents and backups durable, for the plans that are still running. Returns the UIDs that may now be deleted. */
  async intend(entries: readonly Intended[], snapshot: IntentSnapshot): Promise<Set<string>> {
    if (entries.length === 0) return new Set();
    return this.database.transaction((sql) => storeIntents(sql, entries, snapshot));
  }

  /** Commits the outcomes, and returns the new ones. Whoever closes an intent writes its record, so two executors never write two. */
  async settle(cluster: string, results: readonly Result[], unsent?: Unsent): Promise<Result[]> {
    if (results.length === 0 && !unsent?.uids.length) return [];
    try {
      return await this.database.transaction((sql) => this.record(sql, cluster, results, unsent));
    } catch (error) {
      // Only this process knows that it made these deletions. A later check could record them only as `AlreadyGone`.
      this.unsettled.push({ cluster, results, unsent });
      throw error;
    }
  }

  /** Commits what `settle` could not. Call it before any other work in the cluster. */
  async settleAgain(cluster: string): Promise<Result[]> {
    const recorded: Result[] = [];
    for (const each of this.unsettled.filter((other) => other.cluster === cluster)) {
      this.unsettled.splice(this.unsettled.indexOf(each), 1);
      recorded.push(...(await this.settle(cluster, each.results, each.unsent)));
    }
    return recorded;
  }

  private async record(sql: Sql, cluster: string, results: readonly Result[], unsent?: Unsent): Promise<Result[]> {
    // First, because closing an intent asks for a recheck of the owners if any sender is left.
    if (unsent) await dropSender(sql, cluster, unsent.sender, unsent.uids);
    const closed = await closeIntents(
      sql,
      results.flatMap(({ entry, outcome }) => (outcome === 'Failed' ? [] : [{ entry, state: outcome }])),
      results.flatMap(({ entry, rechecked }) => (rechecked ? entry.object.uid : [])),
    );
    const items = results.flatMap(({ entry: { plan, message }, outcome, item }): ItemResult[] => {
      const explained = outcome === 'Failed' || outcome === 'Refused';
      const state = outcome === 'Failed' ? 'Pending' : outcome;
      return item ? [{ plan, id: item.id, state, message: explained ? message : undefined }] : [];
    });
    const changed = await writeItemResults(sql, items);
    await backOff(
      sql,
      items.filter(({ state }) => state === 'Pending'),
    );
    // Refused objects are judged again, so that the findings show the refusal. Repeated refusals too: one may have closed an
    // intent while another executor's delete was on its way, and the planner then reopens that intent.
    const refused = results.flatMap(({ entry, outcome }) => (outcome === 'Refused' ? entry.object.uid : []));
    await queueUids(sql, cluster, refused);
    const recorded = results.filter(({ entry, outcome, item }) =>
      item && (outcome === 'Failed' || outcome === 'Refused')
        ? changed.has(`${entry.plan}/${item.id}`)
        : closed.delete(entry.object.uid),
    );
    await writeInspections(
      sql,
      cluster,
      recorded.flatMap(({ item, found }) => (item && found ? [{ id: item.id, takes: found }] : [])),
    );
    await this.noteRefusals(
      sql,
      cluster,
      recorded.filter(({ outcome }) => outcome === 'Refused'),
    );
    const putBacks = await queuePutBacks(
      sql,
      recorded.flatMap(({ entry, rechecked }) => (rechecked?.owned ? [{ entry, owned: rechecked.owned }] : [])),
    );
    const moved = results.filter(({ item, outcome }) => item && outcome !== 'Failed');
    await noteProgress(sql, [...new Set(moved.map(({ entry }) => entry.plan))]);
    await appendAudit(sql, recorded.map(recordOf));
    return recorded.map((each) => (each.rechecked?.owned ? { ...each, putBack: putBacks.get(each.entry.plan) } : each));
  }

  /** A refusal is an event in the log, and overrides the recorded finding until the watcher catches up. */
  private async noteRefusals(sql: Sql, cluster: string, refused: readonly Result[]): Promise<void> {
    if (refused.length === 0) return;
    const time = await sql.now();
    const refusals = refused.flatMap(({ entry: { object, plan, policy = '', message = '' }, item, refusal }) =>
      item && refusal
        ? [{ object, id: item.id, data: { plan, policy, loss: item.loss, reason: refusal.reason, message } }]
        : [],
    );
    await writeRefusals(
      sql,
      refusals.map(({ id, data }) => ({ id, ...data })),
    );
    await appendEvents(
      sql,
      refusals.map(({ object: { kind, uid }, data }) => ({ type: 'deletion.refused', time, cluster, kind, uid, data })),
    );
  }
}
