import { type AuditEntry, type Reason } from '#contracts';
import {
  type Database,
  type Deletion,
  type Backup,
  type Intent,
  type Prelude,
  type Sql,
  appendAudit,
  appendEvents,
  closeIntents,
  noteProgress,
  openIntents,
  queueUids,
  readIntents,
  readStanding,
  writeBackups,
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
  /** Set when the live check contradicted the record: what the findings should show instead. */
  readonly refusal?: { readonly reason?: Reason };
}

export const recordOf = ({ entry, outcome }: Result): AuditEntry => ({ ...entry, outcome });

const uidOf = ({ intent }: Intended): string => intent.entry.object.uid;

/** Stores intents and their backups, over those stored `before`. Gives the UIDs that may now be deleted. */
export async function storeIntents(
  sql: Sql,
  entries: readonly Intended[],
  before: Prelude['intents'],
  prelude?: Prelude,
): Promise<Set<string>> {
  const open = await openIntents(
    sql,
    entries.map(({ intent }) => intent),
    prelude,
  );
  const opened = entries.filter((entry) => open.has(uidOf(entry)));
  await writeBackups(
    sql,
    opened.flatMap(({ backups }) => backups),
  );
  const fresh = opened.filter((entry) => {
    const known = before.get(uidOf(entry));
    return known?.state !== 'Open' || known.plan !== entry.intent.entry.plan;
  });
  await appendAudit(
    sql,
    fresh.map(({ intent }) => ({ ...intent.entry, outcome: 'Intended' })),
  );
  return open;
}

/** The executor's writes: the intent before a deletion, and the outcome after it. */
export class Ledger {
  constructor(private readonly database: Database) {}

  /** Makes the intents and backups durable, for the plans that still stand. Gives the UIDs that may now be deleted. */
  async intend(cluster: string, entries: readonly Intended[], prelude: Prelude): Promise<Set<string>> {
    if (entries.length === 0) return new Set();
    return this.database.transaction(async (sql) => {
      const [plans, known] = await Promise.all([
        readStanding(sql, cluster, [...new Set(entries.map(({ intent }) => intent.entry.plan))]),
        readIntents(sql, cluster, entries.map(uidOf)),
        sql.now(),
      ]);
      const standing = new Set(plans.map(({ id }) => id));
      const wanted = entries.filter(({ intent }) => standing.has(intent.entry.plan));
      // A retry of the same versions has nothing to add.
      const held = ({ intent: { entry, version } }: Intended): boolean => {
        const intent = known.get(entry.object.uid);
        return intent?.state === 'Open' && intent.plan === entry.plan && intent.version === version;
      };
      const fresh = wanted.filter((entry) => !held(entry));
      const open = await storeIntents(sql, fresh, known, prelude);
      for (const { intent } of wanted.filter(held)) open.add(intent.entry.object.uid);
      return open;
    });
  }

  /** Commits the outcomes. Each is recorded once, however often it is reported. Gives those that were. */
  async settle(cluster: string, results: readonly Result[]): Promise<Result[]> {
    if (results.length === 0) return [];
    return this.database.transaction(async (sql) => {
      const closed = await closeIntents(
        sql,
        results.flatMap(({ entry, outcome }) => (outcome === 'Failed' ? [] : [{ entry, state: outcome }])),
      );
      const changed = await writeItemResults(
        sql,
        results.flatMap(({ entry: { plan, message }, outcome, item }) => {
          const explained = outcome === 'Failed' || outcome === 'Refused';
          return item
            ? [
                {
                  plan,
                  id: item.id,
                  state: outcome === 'Failed' ? 'Pending' : outcome,
                  message: explained ? message : undefined,
                },
              ]
            : [];
        }),
      );
      const news = results.filter(({ entry, outcome, item }) =>
        item && (outcome === 'Failed' || outcome === 'Refused')
          ? changed.has(`${entry.plan}/${item.id}`)
          : closed.delete(entry.object.uid),
      );
      await this.noteRefusals(
        sql,
        cluster,
        news.filter(({ outcome }) => outcome === 'Refused'),
      );
      const moved = results.filter(({ item, outcome }) => item && outcome !== 'Failed');
      await noteProgress(sql, [...new Set(moved.map(({ entry }) => entry.plan))]);
      await appendAudit(sql, news.map(recordOf));
      return news;
    });
  }

  /** A refusal is an event in the log, and has its object judged again, so that it shows in the findings. */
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
    await queueUids(
      sql,
      cluster,
      refused.map(({ entry }) => entry.object.uid),
    );
  }
}
