// What needs judging. `touched` holds the keys that changed, and `queueReaders` puts the objects that read them into `dirty`.
import { iso } from '#contracts';
import type { Sql } from '../db/database.js';
import { hashed } from '../db/values.js';
import { waits } from '../plans/selection.js';
import { WINDOW_CLOSED } from '../windows/windows.js';

/** `clusters` are those in which the kinds that policies cover may have changed. */
export async function touchKeys(sql: Sql, keys: Iterable<string>, clusters: Iterable<string> = []): Promise<void> {
  const [hashes, names] = [[...keys].map(hashed), [...clusters]];
  if (hashes.length + names.length > 0)
    await sql.send('insert into touched values ($1::bigint[], $2::text[])', hashes, names);
}

const NOT_QUEUED = 'not exists (select from dirty where object_id = o.id offset 0)';

/** Needs `lockJudging`. Queues the readers of touched keys and the rechecks that are due; returns the touched clusters. */
export async function queueReaders(sql: Sql): Promise<string[]> {
  const rows = await sql.rows<{ cluster: string }>(
    `with taken as (delete from touched returning keys, clusters),
     due as (update readers set recheck_at = null where recheck_at <= $1::timestamptz returning object_id),
     changed as (select distinct unnest(keys) as key from taken),
     kinds as (
       select cluster, kind, array_agg(-key) as keys
       from changed k, lateral (select cluster, kind from wide_reads where key = -k.key offset 0) w group by 1, 2
     ),
     wanted as (
       select r.object_id from changed k, lateral (select object_id from reads where key = k.key offset 0) r
       union select o.id from kinds k, lateral (select id from objects where cluster = k.cluster and kind = k.kind offset 0) o
         where exists (select from readers r where object_id = o.id and r.keys && k.keys offset 0)
       union select object_id from due
     ),
     queued as (
       insert into dirty (cluster, object_id)
       select o.cluster, o.id from wanted, lateral (select id, cluster from objects where id = wanted.object_id offset 0) o
       where ${NOT_QUEUED} order by o.id
     )
     select distinct unnest(clusters) as cluster from taken`,
    await sql.timestamp(),
  );
  return rows.map(({ cluster }) => cluster);
}

export async function queueKinds(sql: Sql, cluster: string, kinds: readonly string[]): Promise<void> {
  if (kinds.length === 0) return;
  await sql.send(
    `insert into dirty (cluster, object_id)
     select cluster, id from objects where cluster = $1 and kind = any($2::text[]) and lived_until is null`,
    cluster,
    kinds,
  );
}

export async function queueObjects(sql: Sql, cluster: string, ids: readonly string[]): Promise<void> {
  if (ids.length > 0)
    await sql.send('insert into dirty (cluster, object_id) select $1, unnest($2::bigint[])', cluster, ids);
}

export async function queueUids(sql: Sql, cluster: string, uids: readonly string[]): Promise<void> {
  if (uids.length === 0) return;
  await sql.send(
    `insert into dirty (cluster, object_id) select $1, id from objects where uid = any($2::text[]) and cluster || '' = $1`,
    cluster,
    uids,
  );
}

export interface Pending {
  /** Keys were touched, or a recheck is due. */
  readonly touched: boolean;
  readonly dirtyClusters: readonly string[];
  /** Some plan may be able to move. */
  readonly waiting: boolean;
  /** Some plan waits for a window. It rests until `windowsDue`, or until more has been judged. */
  readonly held: boolean;
  /** A window may have opened or closed. */
  readonly windowsDue: boolean;
  /** There may be a command to send. */
  readonly outgoing: boolean;
}

const NOW = '(select coalesce($1::timestamptz, clock_timestamp()))';

/** What there is to do, in one cheap query. */
export async function readPending(sql: Sql): Promise<Pending> {
  const [pending] = await sql.rows<Pending>(
    `select
       exists (select from touched) or exists (select from readers where recheck_at <= ${NOW}) as touched,
       array(select name from clusters c where exists (select from dirty where cluster = c.name offset 0)) as "dirtyClusters",
       exists (select from plans p where state = 'Waiting' and (horizon is null or not ${WINDOW_CLOSED})) or
         exists (select from plans where state = 'NeedsApproval' and horizon is null) as waiting,
       exists (select from closed_windows) and exists (select from plans where state = 'Waiting') as held,
       exists (select from window_sources where settle_at <= ${NOW} or settled_at > ${NOW}) as "windowsDue",
       exists (select from plans p where state = 'Running' and not ${WINDOW_CLOSED}) or
         exists (select from plans p where inspect_at <= ${NOW} and ${waits(NOW)}) or
         exists (select from marks where due_at <= ${NOW}) or
         exists (select from unsticks where state in ('Pending', 'Intended')) or
         exists (select from restore_items where state = 'Pending') as outgoing`,
    iso(sql.knownTime) ?? null,
  );
  return (
    pending ?? { touched: false, dirtyClusters: [], waiting: false, held: false, windowsDue: false, outgoing: false }
  );
}
