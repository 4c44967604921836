// The UIDs of a whole list in progress. They show what is missing at its end, without rewriting what has not changed.
import { type StreamName, givenStreams, namesIn } from '../clusters/streams.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { FACT_COLUMNS, type FactRow, type StoredFact, toFact } from './read.js';

export interface ListPage extends StreamName {
  readonly uids: readonly string[];
}

export async function addListPages(sql: Sql, pages: readonly ListPage[]): Promise<void> {
  if (pages.length === 0) return;
  await sql.send(
    'insert into list_pages select * from jsonb_to_recordset($1::text::jsonb) as p(cluster text, kind text, uids text[])',
    json(pages),
  );
}

export async function dropListPages(sql: Sql, streams: readonly StreamName[]): Promise<void> {
  if (streams.length === 0) return;
  await sql.send(
    `delete from list_pages where ctid = any(array(
       select p.ctid from ${givenStreams('$1')},
       lateral (select ctid from list_pages where cluster = q.cluster and kind = q.kind offset 0) p))`,
    namesIn(streams),
  );
}

/** Some of the live objects that the streams' finished lists do not hold. */
export async function readMissing(sql: Sql, streams: readonly StreamName[], limit: number): Promise<StoredFact[]> {
  const rows = await sql.rows<FactRow>(
    `select ${FACT_COLUMNS}
     from (
       select q.cluster, q.kind, m.uid from ${givenStreams('$1')}, lateral (
         select uid from objects where cluster = q.cluster and kind = q.kind and lived_until is null
         except select unnest(uids) from list_pages where cluster = q.cluster and kind = q.kind) m
       limit $2
     ) missing,
     lateral (select * from objects where uid = missing.uid and cluster || '' = missing.cluster and kind = missing.kind offset 0) o`,
    namesIn(streams),
    limit,
  );
  return rows.map(toFact);
}
