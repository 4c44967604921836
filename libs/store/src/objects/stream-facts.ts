import { groupBy, streamKey } from '#contracts';
import { type ObjectsQuery, matches } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { FACT_JSON, type FactJson, type StoredFact, conditionOf, fromJson } from './read.js';

export interface StreamFacts {
  /** Absent if nothing has been heard of it. */
  stream?: { readonly listed: boolean; readonly blind: string | null };
  readonly facts: StoredFact[];
}

type StreamJson = [cluster: string, kind: string, listed: boolean, blind: string | null];

const select = (condition: string): string => `
  select i, row from (
    select q.i, o.id, o.row
    from jsonb_to_recordset($1::text::jsonb) as q(
      i integer, cluster text, kind text, namespace text, name text, uid text, labels jsonb, dead boolean),
    lateral (select o.id, ${FACT_JSON} as row from objects o where ${condition} offset 0) o
    union all
    select null, null, json_build_array(q.cluster, q.kind, s.listed, s.blind)
    from jsonb_to_recordset($2::text::jsonb) as q(cluster text, kind text),
    lateral (select listed, blind from streams where cluster = q.cluster and kind = q.kind offset 0) s
  ) found order by id`;

/**
 * The recorded objects that match each query, and the state of their stream. Both are from one snapshot, so a list that
 * finishes meanwhile cannot make a partial answer look whole.
 */
export async function readStreamFacts(sql: Sql, queries: readonly ObjectsQuery[]): Promise<StreamFacts[]> {
  const answers = queries.map((): StreamFacts => ({ facts: [] }));
  const numbered = queries.map((query, i) => ({ ...query, i }));
  for (const [condition, alike] of groupBy(numbered, conditionOf)) {
    const names = new Map(alike.map(({ cluster, kind }) => [streamKey(cluster, kind), { cluster, kind }]));
    const rows = await sql.rows<{ i: number; row: FactJson } | { i: null; row: StreamJson }>(
      select(condition),
      json(alike),
      json([...names.values()]),
    );
    const streams = new Map<string, StreamFacts['stream']>();
    for (const { i, row } of rows) {
      if (i === null) streams.set(streamKey(row[0], row[1]), { listed: row[2], blind: row[3] });
      else {
        const fact = fromJson(row);
        if (matches(queries[i]!, fact)) answers[i]!.facts.push(fact);
      }
    }
    for (const { i, cluster, kind } of alike) answers[i]!.stream = streams.get(streamKey(cluster, kind));
  }
  return answers;
}
