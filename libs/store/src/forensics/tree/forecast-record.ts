import type { ForecastRecord } from '#forensics';
import { type Fact, type OpenPlan, graceEndsAt, scopedSource } from '#ownership';
import type { Sql } from '../../db/database.js';
import { hashed, json } from '../../db/values.js';
import { placeOf, readReturning } from '../../deletions/intents.js';
import { FACT_COLUMNS, type FactRow, toFact } from '../../objects/read.js';
import { RecordedSource } from '../../objects/recorded-source.js';
import { readPauses } from '../../pauses/pauses.js';
import { readSpending } from '../../plans/advance.js';
import { readCovered } from '../../plans/covered.js';
import { readPolicies } from '../../policies/policies.js';
import { readWindows } from '../../windows/windows.js';

/** The live objects with the ids that a look-up finds for the questions `q`. */
async function readSome(sql: Sql, questions: readonly object[], ids: string, most: number): Promise<Fact[]> {
  if (questions.length === 0) return [];
  const rows = await sql.rows<FactRow>(
    `select ${FACT_COLUMNS} from (
       select distinct id from jsonb_to_recordset($1::text::jsonb) as q(key bigint, cluster text, uid text),
       lateral (${ids} limit $2) found
     ) found, lateral (select * from objects where id = found.id and lived_until is null offset 0) o
     limit $2`,
    json(questions),
    most,
  );
  return rows.sort((a, b) => Number(a.id) - Number(b.id)).map(toFact);
}

// Each inner `offset 0` keeps the limit from tempting Postgres into a scan of the table.
const READERS = `select id from (select object_id as id from reads where key = q.key offset 0) r
  where exists (select from objects where id = r.id and lived_until is null offset 0)`;
const CHILDREN = `select id from (select * from objects where parents @> array[q.key] and parents is not null offset 0) o
  where cluster = q.cluster and lived_until is null
    and snapshot #> '{metadata,ownerReferences}' @> jsonb_build_array(jsonb_build_object('uid', q.uid))`;

async function readContents(sql: Sql, queries: readonly object[], most: number): Promise<Fact[][]> {
  const contents = queries.map((): Fact[] => []);
  if (queries.length === 0) return contents;
  const rows = await sql.rows<FactRow & { i: number }>(
    `select q.i, ${FACT_COLUMNS}
     from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, namespace text), lateral (
       (select * from objects where cluster = q.cluster and kind = q.kind and namespace = q.namespace offset 0)
       union all
       (select * from objects where cluster = q.cluster and kind = q.kind and q.namespace is null offset 0)
     ) o
     where o.lived_until is null limit $2`,
    json(queries.map((query, i) => ({ ...query, i }))),
    most,
  );
  for (const row of rows) contents[row.i]?.push(toFact(row));
  return contents;
}

/** The plans that count against a budget though they have not started. */
const readWaiting = (sql: Sql, policy: string): Promise<OpenPlan[]> =>
  sql.rows(
    `select id, cluster, state, owner_key as owner, weight, object_count as objects, needs, reasons, waived,
       0 as "dueAt", true as whole, false as paused
     from plans where state in ('Waiting', 'NeedsApproval') and policy = $1`,
    policy,
  );

export async function forecastRecord(sql: Sql): Promise<ForecastRecord> {
  const [pauses, now, { policies }] = [await readPauses(sql), await sql.now(), await readPolicies(sql)];
  return {
    facts: scopedSource(new RecordedSource(sql), sql.scope),
    windows: (await readWindows(sql)).windows,
    readers(keys, most) {
      const questions = keys.map((key) => ({ key: hashed(key) }));
      return readSome(sql, questions, READERS, most);
    },
    children(queries, most) {
      const questions = queries.map(({ cluster, uid }) => ({ key: hashed(uid), cluster, uid }));
      return readSome(sql, questions, CHILDREN, most);
    },
    contents: (queries, most) => readContents(sql, queries, most),
    async returning(objects) {
      const places = objects.map(placeOf);
      const returning = await readReturning(sql, places);
      return places.map((place) => returning.has(place));
    },
    // A budget is spent by every team together.
    commitments: async ({ name, budget }) => ({
      spent: await readSpending(sql.unscoped, name, budget.perMs),
      open: await readWaiting(sql.unscoped, name),
    }),
    covered: (policy, clusters) => readCovered(sql.unscoped, policy, clusters),
    isPaused(cluster, policy) {
      // A pause that runs out within the grace period holds nothing up.
      const dueAt = graceEndsAt(policies.find(({ name }) => name === policy) ?? { graceMs: 0 }, now);
      return pauses
        .filter(({ until }) => until === null || until.getTime() > dueAt)
        .some((pause) => ['', cluster].includes(pause.cluster) && ['', policy].includes(pause.policy));
    },
  };
}

/** For the policies in force. What a deletion does outside the caller's scope is worked out too, and then only counted. */
export const wholeRecord = async (sql: Sql): Promise<ForecastRecord> => ({
  ...(await forecastRecord(sql.unscoped)),
  shown: sql.scope,
});
