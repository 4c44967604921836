// A request stays for as long as an event of the log fits it.
import { groupBy, iso } from '#contracts';
import { FAR_MS, type KubeRequest } from '#forensics';
import { type Fact, createdAt } from '#ownership';
import type { Database, Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { readLogStart } from '../log/log-start.js';
import { readFitting } from './fitting.js';

const REQUESTS_A_STEP = 2000;
/** For a stream that stays blind or was stopped, and for an event that is dated in the future. */
const LONGEST_WAIT_MS = 7 * 86_400_000;

interface Row {
  readonly answered_at: Date;
  readonly digest: string;
  readonly request: KubeRequest;
}

/** Deletes those that no event fits, and ends the wait of the others. */
async function settle(sql: Sql, cluster: string, rows: readonly Row[]): Promise<void> {
  if (rows.length === 0) return;
  const requests = rows.map(({ request }) => request);
  const fitting = await readFitting(sql, cluster, requests);
  const given = `jsonb_to_recordset($2::text::jsonb) as g(answered_at timestamptz, digest bigint, fits boolean)`;
  const same = `r.cluster = $1 and r.answered_at = g.answered_at and r.digest = g.digest`;
  await sql.rows(
    `with kept as (update kube_requests r set waiting_since = null from ${given} where ${same} and g.fits and waiting_since is not null)
     delete from kube_requests r using ${given} where ${same} and not g.fits`,
    cluster,
    json(rows.map(({ request, ...key }) => ({ ...key, fits: fitting.has(request) }))),
  );
}

/** Settles some of the waiting requests whose streams have gone past their time. Returns whether there may be more. */
export async function settleWaiting(sql: Sql, cluster: string): Promise<boolean> {
  const rows = await sql.rows<Row>(
    `select r.* from streams s, lateral (
       select answered_at, digest, request from kube_requests
       where cluster = s.cluster and kind = s.kind and waiting_since is not null and answered_at <= s.heard_at - interval '${FAR_MS} ms'
       limit ${REQUESTS_A_STEP} for update skip locked) r
     where s.cluster = $1 limit ${REQUESTS_A_STEP}`,
    cluster,
  );
  await settle(sql, cluster, rows);
  return rows.length === REQUESTS_A_STEP;
}

/** Drops the requests that only these objects' events fitted, once those are pruned. */
export async function settleRequestsFor(sql: Sql, objects: readonly { fact: Fact; goneAt: number }[]): Promise<void> {
  const lives = objects.map(({ fact: { cluster, kind, object, since }, goneAt }) => {
    const { namespace = '', name } = object.metadata;
    const start = Math.min(since, createdAt(object) || since);
    return { cluster, kind, namespace, name, since: iso(start - FAR_MS), until: iso(goneAt + FAR_MS) };
  });
  // A request without a name deleted a collection.
  const rows = await sql.rows<Row & { cluster: string }>(
    `select r.* from (
       select cluster, kind, namespace, asked, min(since) as since, max(until) as until
       from jsonb_to_recordset($1::text::jsonb) as l(cluster text, kind text, namespace text, name text, since timestamptz, until timestamptz),
         unnest(array[name, '']) asked
       where exists (select from kube_requests where cluster = l.cluster offset 0) group by 1, 2, 3, 4) q,
     unnest(array[true, false]) as verb(deletes), lateral (
       select cluster, answered_at, digest, request from kube_requests
       where cluster = q.cluster and kind = q.kind and namespace = q.namespace and left(name, 253) = left(q.asked, 253)
         and deletes = verb.deletes and answered_at between q.since and q.until and waiting_since is null
       for update skip locked) r`,
    json(lives),
  );
  for (const [cluster, some] of groupBy(rows, (row) => row.cluster)) await settle(sql, cluster, some);
}

/** Goes through the requests in which a column is before a time. */
async function settleBefore(
  database: Database,
  cluster: string,
  column: 'answered_at' | 'waiting_since',
  time: Date,
): Promise<void> {
  const step = async (sql: Sql, after?: Row): Promise<Row | undefined> => {
    const rows = await sql.rows<Row>(
      `select answered_at, digest, request from kube_requests
       where cluster = $1 and ${column} < $2::timestamptz and (answered_at, digest) > ($3::timestamptz, $4::bigint)
       order by answered_at, digest limit ${REQUESTS_A_STEP} for update skip locked`,
      cluster,
      time.toISOString(),
      after?.answered_at.toISOString() ?? '-infinity',
      after?.digest ?? 0,
    );
    await settle(sql, cluster, rows);
    return rows[REQUESTS_A_STEP - 1];
  };
  let last = await database.transaction(step);
  while (last) last = await database.transaction((sql) => step(sql, last));
}

/** Drops the requests that waited in vain, and those whose events were pruned. */
export async function pruneKubeRequests(database: Database, signal?: AbortSignal): Promise<void> {
  const overdue = new Date(await database.read(async (sql) => (await sql.now()) - LONGEST_WAIT_MS));
  const clusters = await database.read((sql) =>
    sql.rows<{ name: string; late: boolean }>(
      `select name, exists (select from kube_requests where cluster = c.name and waiting_since < $1::timestamptz offset 0) as late
       from clusters c where exists (select from kube_requests where cluster = c.name offset 0)`,
      overdue.toISOString(),
    ),
  );
  const logStart = await database.read(readLogStart);
  for (const { name, late } of clusters) {
    if (signal?.aborted) return;
    for (let more = true; more;) more = await database.transaction((sql) => settleWaiting(sql, name));
    if (late) await settleBefore(database, name, 'waiting_since', overdue);
    if (logStart) await settleBefore(database, name, 'answered_at', logStart);
  }
}
