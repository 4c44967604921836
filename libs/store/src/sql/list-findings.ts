import type { Finding, FindingFilter, Page } from '#contracts';
import type { Sql } from '../database.js';
import { blindStreams } from './blindness.js';
import { Conditions, DEFAULT_PAGE, kindsSpelled, readCursor } from './conditions.js';
import { present } from './values.js';

type Row = Omit<Finding, 'object'> &
  Omit<Finding['object'], 'namespace'> & { id: string; namespace: string | null; blindOn: string | null };

/** The blind streams by key, as words. */
export async function readBlindness(sql: Sql): Promise<Map<string, string>> {
  const rows = await sql.rows<{ key: string; cluster: string; kind: string; reason: string }>(
    `select * from ${blindStreams('$1')} b`,
    await sql.timestamp(),
  );
  return new Map(
    rows.map(({ key, cluster, kind, reason }) => [key, `${kind} in cluster ${cluster} is blind: ${reason}`]),
  );
}

export async function listFindings(sql: Sql, filter: FindingFilter): Promise<Page<Finding>> {
  const blindness = await readBlindness(sql);
  const where = new Conditions();
  const blind = `${where.bind([...blindness.keys()])}::text[]`;
  const { id, rest = '' } = readCursor(filter.cursor);
  if (id !== undefined)
    where.always(`(f.object_id, f.policy) > (${where.bind(id)}::bigint, ${where.bind(rest)}::text)`);
  if (!filter.all && filter.verdict === undefined)
    where.always(blindness.size === 0 ? `f.verdict <> 'Owned'` : `(f.verdict <> 'Owned' or f.basis && ${blind})`);
  where
    .add(`case when f.basis && ${blind} then 'Unknown' else f.verdict end = ?`, filter.verdict)
    .add('o.cluster = ?', filter.cluster)
    .add('o.namespace = ?', filter.namespace)
    .add('lower(o.kind) = any(?::text[])', await kindsSpelled(sql, filter.kind))
    .add('left(o.name, 253) = left(?, 253) and o.name = ?', filter.name)
    .add('f.policy = ?', filter.policy)
    .add('f.plan_id = ?', filter.plan);
  await where.ownedBy(sql, 'f.owners', filter.owner);
  await where.during(sql, 'f.since', filter);

  const limit = filter.limit ?? DEFAULT_PAGE;
  const rows = await sql.rows<Row>(
    `select o.id, o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, f.policy, f.verdict, f.reason,
       f.owners, f.message, o.snapshot #>> '{metadata,creationTimestamp}' as "createdAt", f.plan_id as plan,
       (select key from unnest(f.basis) key where key = any(${blind}) limit 1) as "blindOn"
     from findings f join objects o on o.id = f.object_id
     where ${String(where)} and o.lived_until is null order by f.object_id, f.policy limit ${where.bind(limit + 1)}`,
    ...where.parameters,
  );
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map((row) => toFinding(row, blindness)),
    next: last && `${last.id}:${last.policy}`,
  };
}

function toFinding(
  { id, cluster, kind, namespace, name, uid, blindOn, ...row }: Row,
  blindness: Map<string, string>,
): Finding {
  const finding = { object: present({ cluster, kind, namespace, name, uid }), ...present(row) };
  if (blindOn === null) return finding;
  const message = `${blindness.get(blindOn)}; it was last ${row.verdict}, as ${row.message}`;
  return { ...finding, verdict: 'Unknown', reason: 'Blind', message };
}
