import { type AuditEntry, type ChainCheck, canonicalJson, sha256 } from '#contracts';
import type { Database, Sql } from '../database.js';
import { json, storable } from './values.js';

const GENESIS = '0'.repeat(64);
const RECORDS_A_READ = 5000;

const chain = (previous: string, record: object): string => sha256(previous + canonicalJson(record));

/** Appends to the trail. It locks the head until the commit, so make it a transaction's last step. */
export async function appendAudit(sql: Sql, entries: readonly AuditEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const [head] = await sql.rows<{ id: string; hash: string }>('select id, hash from audit_head for update');
  if (!head) throw new Error('the table audit_head has lost its row');
  const time = await sql.timestamp();
  let [id, hash] = [Number(head.id), head.hash];
  const rows = storable(entries).map((entry) => {
    const record = { ...entry, id: ++id, time };
    return { id, record, hash: (hash = chain(hash, record)) };
  });
  await sql.rows(
    `with appended as (
       insert into audit (id, record, hash, time)
       select *, $2::timestamptz from jsonb_to_recordset($1::text::jsonb) as r(id bigint, record jsonb, hash text)
     )
     update audit_head set id = $3, hash = $4`,
    json(rows),
    time,
    id,
    hash,
  );
}

interface Link {
  id: string;
  time: Date;
  record: { id?: unknown; time?: unknown };
  hash: string;
}

function faultIn(row: Link, expectedId: number, previous: string): ChainCheck['problem'] {
  const id = Number(row.id);
  if (id > expectedId) return { id: expectedId, message: `record ${expectedId} was removed` };
  if (id < expectedId || row.record.id !== id) return { id, message: `record ${id} was inserted or renumbered` };
  if (chain(previous, row.record) !== row.hash || row.record.time !== row.time.toISOString())
    return { id, message: `record ${id} was changed` };
  return undefined;
}

/** Walks the chain. `anchor` is an earlier head, which shows that the trail was not rewritten as a whole. */
export async function verifyAudit(database: Database, anchor?: string): Promise<ChainCheck> {
  const [end] = await database.read((sql) =>
    sql.rows<{ id: string; hash: string; last: string | null }>(
      'select id, hash, (select max(id) from audit) as last from audit_head',
    ),
  );
  let [records, head, anchored] = [0, GENESIS, anchor === undefined || anchor === GENESIS];
  const broken = (problem: ChainCheck['problem']): ChainCheck => ({ intact: false, records, head, problem });
  for (let after = '-9223372036854775808'; ;) {
    const rows = await database.read((sql) =>
      sql.rows<Link>(
        'select id, time, record, hash from audit where id > $1 and id <= $2 order by id limit $3',
        after,
        end?.last ?? 0,
        RECORDS_A_READ,
      ),
    );
    for (const row of rows) {
      const problem = faultIn(row, records + 1, head);
      if (problem) return broken(problem);
      [records, head, after] = [records + 1, row.hash, row.id];
      anchored ||= head === anchor;
    }
    if (rows.length < RECORDS_A_READ) break;
  }
  const written = Number(end?.id ?? 0);
  if (records < written)
    return broken({ id: records + 1, message: `record ${records + 1} and all after it were removed` });
  if (records > written) return broken({ id: written + 1, message: `record ${written + 1} was inserted` });
  if (head !== end?.hash) return broken({ id: records, message: `record ${records} is not the one that was written` });
  return anchored ? { intact: true, records, head } : broken({ message: 'the anchor is not in the chain' });
}
