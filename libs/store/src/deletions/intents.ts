// One row for each object that Gleaner has set out to delete. It ensures that the object gets just one final audit record.
import { type AuditEntry, type ObjectRef, digestOf, iso } from '#contracts';
import { KEEPS_RETURNING, type TakenAlong } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { MAY_DELETE } from '../plans/run.js';
import { HELD } from '../plans/selection.js';

/** A `Delete` record, less its outcome. */
export type Deletion = Omit<AuditEntry, 'outcome'> & { readonly object: ObjectRef; readonly plan: string };

export interface Intent {
  readonly entry: Deletion;
  /** Identifies the version that was backed up. */
  readonly version: string;
  /** Names the batch, which may send a delete from now on. */
  readonly sender?: string;
}

/** What an intent's object takes along. */
export interface Taken extends TakenAlong {
  /** The resourceVersion that its backup holds. */
  readonly version?: string;
  /** It has gone, and the audit trail says so. */
  readonly recorded?: true;
}

export const FINAL = `('Deleted', 'AlreadyGone')`;
export const UNFINISHED = `state in ${FINAL} and (recheck or takes is not null)`;
/** How long after a refusal a delete that was sent under the same intent may still arrive. */
const IN_FLIGHT_SECONDS = 60;
/** Only whether there is one, and which is the last, matters. */
const SENDERS_KEPT = 8;

export const placeOf = ({ cluster, kind, namespace, name }: ObjectRef): string =>
  digestOf([cluster, kind, namespace, name]);

const toRow = (entry: Deletion): object => ({
  cluster: entry.object.cluster,
  uid: entry.object.uid,
  place: placeOf(entry.object),
  plan: entry.plan,
});

const GIVEN = `select distinct on (uid, cluster) * from jsonb_to_recordset($1::text::jsonb)
  as g(cluster text, uid text, place text, plan text, state text, version text, entry jsonb, sender text)
  order by uid, cluster`;

const INSERT = `insert into intents as i (cluster, uid, place, plan_id, state, version, entry, time, senders, recheck)
  select cluster, uid, place, plan, state, version, entry, coalesce($2::timestamptz, date_trunc('milliseconds', statement_timestamp())),
    array_remove(array[sender], null), false from (${GIVEN}) g`;

export interface StoredIntent {
  readonly uid: string;
  readonly plan: string;
  readonly state: 'Open' | 'Refused' | 'Deleted' | 'AlreadyGone';
  readonly version: string | null;
  readonly takes: readonly Taken[] | null;
}

/** A row of `intents` as a `StoredIntent`. */
export const INTENT_JSON = `json_build_object('uid', uid, 'plan', plan_id, 'state', state, 'version', version, 'takes', takes)`;

export async function readIntents(
  sql: Sql,
  cluster: string,
  uids: readonly string[],
): Promise<Map<string, StoredIntent>> {
  const rows = await sql.rows<StoredIntent>(
    `select uid, plan_id as plan, state, version, takes from intents where uid = any($2::text[]) and cluster || '' = $1`,
    cluster,
    uids,
  );
  return new Map(rows.map((row) => [row.uid, row]));
}

/** The intents as they were just before some objects were read from the cluster. */
export interface IntentSnapshot {
  readonly at: number;
  readonly intents: ReadonlyMap<string, StoredIntent>;
}

/** An intent that was open already when it was opened. */
export type OpenIntent = Pick<StoredIntent, 'plan' | 'version'>;

/**
 * Opens the intents of plans that may delete. Returns, by UID, those that are open now, and what each was if it was open before.
 * A final one opens again only if the object was read alive after it, which takes a restore of etcd. One that another
 * executor gave another version since `before` stays as it is: that version may be the newer, and its backup must not be
 * replaced. The journal passes no `before`, and its plans need not be running.
 */
export async function openIntents(
  sql: Sql,
  intents: readonly Intent[],
  before?: IntentSnapshot,
): Promise<Map<string, OpenIntent | undefined>> {
  const versions = before && Object.fromEntries([...before.intents].map(([uid, { version }]) => [uid, version]));
  const rows = await sql.rows<{ uid: string; was: OpenIntent | null; time: Date }>(
    `with opened as (
       ${INSERT}
       where $4::text is null or plan = any(array(
         select p.id from unnest($5::text[]) as given(id), lateral (select * from plans where id = given.id offset 0) p where ${MAY_DELETE}))
       on conflict (uid, cluster) do update set
         plan_id = excluded.plan_id, state = 'Open', version = excluded.version, entry = excluded.entry, time = excluded.time,
         senders = array_remove(i.senders[cardinality(i.senders) - ${SENDERS_KEPT}:], excluded.senders[1]) || excluded.senders,
         takes = case when i.plan_id = excluded.plan_id and i.state not in ${FINAL} then i.takes end, recheck = false
       where (i.state not in ${FINAL} or i.time < $3::timestamptz)
         and ($4::text is null or i.version is null or i.version in (excluded.version, (select $4::text::jsonb) ->> i.uid))
       returning uid, cluster, time)
     select uid, case when row_number() over () = 1 then time end as time, (
       select json_build_object('plan', plan_id, 'version', version) from intents
       where uid = o.uid and cluster || '' = o.cluster and state || '' = 'Open') as was
     from opened o`,
    json(intents.map(({ entry, version, sender }) => ({ ...toRow(entry), state: 'Open', version, entry, sender }))),
    iso(sql.knownTime) ?? null,
    iso(before?.at ?? 0),
    versions ? json(versions) : null,
    [...new Set(intents.map(({ entry }) => entry.plan))],
  );
  sql.noteTime(rows[0]?.time);
  return new Map(rows.map(({ uid, was }) => [uid, was ?? undefined]));
}

/**
 * Returns the UIDs whose intent this call closed. The others were closed before, and have their record.
 * One that was never open has no backup and never opens, so its entry stays empty.
 * If a delete may have been sent, the owners must be read again, unless the object is among the `rechecked`.
 */
export async function closeIntents(
  sql: Sql,
  closings: readonly { entry: Deletion; state: Exclude<StoredIntent['state'], 'Open'> }[],
  rechecked: readonly string[] = [],
): Promise<Set<string>> {
  if (closings.length === 0) return new Set();
  const rows = await sql.rows<{ uid: string }>(
    `${INSERT}
     on conflict (uid, cluster) do update set state = excluded.state, time = excluded.time,
       plan_id = case when excluded.state = 'Deleted' then excluded.plan_id else i.plan_id end,
       recheck = excluded.state <> 'Refused' and cardinality(i.senders) > 0 and i.uid <> all($3::text[])
     where i.state not in ${FINAL} and (excluded.state <> 'Refused' or (i.state = 'Open' and i.plan_id = excluded.plan_id))
     returning uid`,
    json(closings.map(({ entry, state }) => ({ ...toRow(entry), state, entry: {} }))),
    await sql.timestamp(),
    rechecked,
  );
  return new Set(rows.map(({ uid }) => uid));
}

/** Notes that this sender did not delete the objects: it sent nothing, or the API server said no. */
export async function dropSender(sql: Sql, cluster: string, sender: string, uids: readonly string[]): Promise<void> {
  if (uids.length > 0)
    await sql.send(
      `update intents set senders = array_remove(senders, $2) where uid = any($3::text[]) and cluster || '' = $1`,
      cluster,
      sender,
      uids,
    );
}

/**
 * One executor may refuse while another's delete is on its way, and that one's outcome may be lost. So a refused
 * intent whose object went at about that time opens again, and the executor checks whether it exists. Not in a cluster that was
 * replaced or retired, where everything would look gone.
 */
export async function reopenRefused(
  sql: Sql,
  cluster: string,
  gone: readonly { uid: string; at: number }[],
): Promise<void> {
  if (gone.length === 0) return;
  await sql.send(
    `update intents i set state = 'Open'
     from jsonb_to_recordset($2::text::jsonb) as g(uid text, at timestamptz)
     where i.uid = g.uid and i.uid = any($3::text[]) and i.cluster || '' = $1 and i.state = 'Refused'
       and i.version is not null and g.at < i.time + interval '${IN_FLIGHT_SECONDS} seconds'
       and not exists (select from objects o where o.uid = i.uid and o.cluster || '' = $1 and o.forgotten offset 0)`,
    cluster,
    json(gone.map(({ uid, at }) => ({ uid, at: iso(at) }))),
    gone.map(({ uid }) => uid),
  );
}

/** Open intents that no command will come for, as their plan is over, held or lost. Without an age: all that are open. */
export async function readAbandoned(
  sql: Sql,
  cluster: string,
  olderThanMs: number | undefined,
  limit: number,
): Promise<{ entry: Deletion; running: boolean }[]> {
  return sql.rows(
    `select i.entry, coalesce(p.state = 'Running', false) as running
     from intents i left join plans p on p.id = i.plan_id
     where i.state = 'Open' and i.cluster = $1
       and ($2::timestamptz is null or i.time < $2::timestamptz and (p.state is distinct from 'Running' or ${HELD}))
     order by 2, random() limit $3`,
    cluster,
    olderThanMs === undefined ? null : await sql.timestamp(-olderThanMs),
    limit,
  );
}

/** Those of the clusters that have an intent which is open, or closed with something left to do. */
export async function readClustersWithIntents(sql: Sql, clusters: readonly string[]): Promise<string[]> {
  const rows = await sql.rows<{ name: string }>(
    `select name from unnest($1::text[]) as c(name)
     where exists (select from intents where cluster = c.name and state = 'Open' offset 0)
       or exists (select from intents where cluster = c.name and ${UNFINISHED} offset 0)`,
    clusters,
  );
  return rows.map(({ name }) => name);
}

/** Those of the places for which `keepsReturning` holds. */
export async function readReturning(sql: Sql, places: readonly string[]): Promise<Set<string>> {
  if (places.length === 0) return new Set();
  const rows = await sql.rows<{ place: string }>(
    `select place from intents
     where place = any($1::text[]) and time > $2::timestamptz and state in ${FINAL} and version is not null
     group by place having count(*) >= $3`,
    places,
    await sql.timestamp(-KEEPS_RETURNING.withinMs),
    KEEPS_RETURNING.deletions,
  );
  return new Set(rows.map(({ place }) => place));
}
