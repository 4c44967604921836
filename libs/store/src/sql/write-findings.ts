import type { ApprovalReason, Finding, ItemState, PlanState } from '#contracts';
import type { Sql } from '../database.js';
import { json, present } from './values.js';

/** An object under a policy. */
export interface FindingName {
  readonly id: string;
  readonly policy: string;
}

/** A stored finding, with its place in a plan if it has one. */
export interface Recorded extends FindingName {
  readonly digest: string;
  readonly plan?: string;
  readonly planState?: PlanState;
  readonly loss?: string;
  readonly itemState?: ItemState;
  readonly needs?: readonly ApprovalReason[];
  readonly weight?: number;
}

export async function readRecorded(sql: Sql, ids: readonly string[]): Promise<Recorded[]> {
  const rows = await sql.rows<Recorded>(
    `select f.object_id as id, f.policy, f.digest, f.plan_id as plan, p.*
     from findings f left join lateral (
       select p.state as "planState", p.loss, i.state as "itemState", i.needs, i.weight
       from plans p, plan_items i where p.id = f.plan_id and i.plan_id = f.plan_id and i.object_id = f.object_id offset 0
     ) p on true
     where f.object_id = any($1::bigint[])`,
    ids,
  );
  return rows.map(present);
}

export interface FindingWrite extends FindingName, Pick<Finding, 'verdict' | 'reason' | 'message' | 'owners' | 'plan'> {
  readonly basis: readonly string[];
  readonly digest: string;
}

export async function writeFindings(sql: Sql, findings: readonly FindingWrite[]): Promise<void> {
  if (findings.length === 0) return;
  await sql.rows(
    `insert into findings (object_id, policy, verdict, reason, message, owners, basis, plan_id, digest, since)
     select *, $2::timestamptz from jsonb_to_recordset($1::text::jsonb) as f(
       id bigint, policy text, verdict text, reason text, message text, owners jsonb, basis text[], plan text, digest text)
     on conflict (object_id, policy) do update set
       verdict = excluded.verdict, reason = excluded.reason, message = excluded.message, owners = excluded.owners,
       basis = excluded.basis, plan_id = excluded.plan_id, digest = excluded.digest,
       since = case when findings.reason = excluded.reason then findings.since else excluded.since end`,
    json(findings),
    await sql.timestamp(),
  );
}

export async function dropRows(sql: Sql, table: 'findings' | 'refusals', names: readonly FindingName[]): Promise<void> {
  if (names.length === 0) return;
  await sql.rows(
    `delete from ${table} where ctid = any(array(
       select r.ctid from jsonb_to_recordset($1::text::jsonb) as n(id bigint, policy text),
         lateral (select ctid from ${table} where object_id = n.id and policy = n.policy offset 0) r))`,
    json(names.map(({ id, policy }) => ({ id, policy }))),
  );
}
