import type { ForecastRecord } from '#forensics';
import { type Fact, type OpenPlan, graceEndsAt, scopedSource } from '#ownership';
import type { Sql } from '../../db/database.js';
import { inPieces, piecesOf } from '../../db/pieces.js';
import { hashed, json } from '../../db/values.js';
import { placeOf, readReturning } from '../../deletions/intents.js';
import { readFactsById } from '../../objects/read.js';
import { RecordedSource } from '../../objects/recorded-source.js';
import { readPauses } from '../../pauses/pauses.js';
import { readSpending } from '../../plans/spending.js';
import { readCovered } from '../../plans/covered.js';
import { readPolicies } from '../../policies/policies.js';
import { readWindows } from '../../windows/windows.js';

/** In the order of the ids, as far as they are still recorded. */
export const readManyFacts = (sql: Sql, ids: readonly string[]): Promise<Fact[]> =>
  inPieces(ids, (some) => readFactsById(sql, some));

/** The live objects with the ids that a look-up finds for the questions `q`. */
async function readSome(sql: Sql, questions: readonly object[], ids: string, most: number): Promise<Fact[]> {
  const found = new Set<string>();
  for (const some of piecesOf(questions)) {
    if (found.size >= most) break;
    const [row] = await sql.rows<{ ids: string[] }>(
      `select array(
         select distinct id::text from jsonb_to_recordset($1::text::jsonb) as q(key bigint, cluster text, uid text),
         lateral (${ids} limit $2) found limit $2) as ids`,
      json(some),
      most,
    );
    for (const id of row?.ids ?? []) found.add(id);
  }
  return readManyFacts(sql, [...found].sort((a, b) => Number(a) - Number(b)).slice(0, most));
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
  const rows = await sql.rows<{ i: number; ids: string[] }>(
    `select i, array_agg(id::text) as ids from (
       select q.i, o.id
       from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, namespace text), lateral (
         (select id, lived_until from objects where cluster = q.cluster and kind = q.kind and namespace = q.namespace offset 0)
         union all
         (select id, lived_until from objects where cluster = q.cluster and kind = q.kind and q.namespace is null offset 0)
       ) o
       where o.lived_until is null limit $2
     ) found group by i`,
    json(queries.map((query, i) => ({ ...query, i }))),
    most,
  );
  for (const { i, ids } of rows) contents[i] = await readManyFacts(sql, ids);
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
  const source = scopedSource(new RecordedSource(sql), sql.scope);
  return {
    facts: { answer: (queries) => inPieces(queries, (some) => source.answer(some)) },
    pace: sql.pace,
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
    returning: (objects) =>
      inPieces(objects, async (some) => {
        const places = some.map(placeOf);
        const returning = await readReturning(sql, places);
        return places.map((place) => returning.has(place));
      }),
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
