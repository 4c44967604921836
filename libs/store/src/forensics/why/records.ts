import { type AuditRecord, type Finding, type ObjectRef, type Pause, type Rejection, iso } from '#contracts';
import { type DatedFinding, type PlanFacts, rejectedPlanOf, snoozedPlanOf } from '#forensics';
import { FINDING_COLUMNS } from '../../findings/write.js';
import type { Sql } from '../../db/database.js';
import type { PauseRow } from '../../db/entities.js';
import { present } from '../../db/values.js';
import { ID_OF_SCOPE } from '../../migrations/1798502400000/pauses.js';
import { toPause } from '../../pauses/pauses.js';
import type { StoredLife } from './relatives.js';

const MOST_DECISIONS_READ = 100;

const ms = (column: string): string => `round(extract(epoch from ${column}) * 1000)::float8`;
const RECORD = `record || jsonb_build_object('hash', hash) as record`;

/** The last finding of each policy and of each plan up to a time, newest first. */
export async function readDatedFindings(sql: Sql, life: StoredLife, at?: number): Promise<DatedFinding[]> {
  if (life.id === undefined) return [];
  const rows = await sql.rows<Omit<DatedFinding, 'finding'> & Omit<Finding, 'object'>>(
    `select policy, verdict, reason, owners, message, evidence, plan_id as plan, policy_digest as "policyDigest", link, basis, final,
       ${ms('written_at')} as "writtenAt", case when until <= $2::timestamptz then ${ms('until')} end as until
     from (
       select distinct on (policy, plan_id) * from (
         select ${FINDING_COLUMNS}, null::timestamptz as until, false as final from findings where object_id = $1
         union all
         select ${FINDING_COLUMNS}, until, final from past_findings where object_id = $1
       ) f where written_at <= $2::timestamptz order by policy, plan_id, written_at desc, until desc
     ) f order by written_at desc, f.until desc`,
    life.id,
    iso(at) ?? 'infinity',
  );
  const createdAt = life.version?.object.metadata.creationTimestamp;
  return rows.map(present).map(({ policy, verdict, reason, owners, message, evidence, plan, ...rest }) => {
    const { expiresAt, unusedSince, frees } = evidence ?? {};
    const finding = { object: life.object, policy, verdict, reason, owners, message, evidence, createdAt, plan };
    return { ...rest, finding: { ...finding, expiresAt, unusedSince, frees } };
  });
}

/** An object's newest records up to a time, oldest first. */
export async function readTrailOf(sql: Sql, object: ObjectRef, limit: number, at?: number): Promise<AuditRecord[]> {
  const rows = await sql.rows<{ record: AuditRecord }>(
    `select ${RECORD} from (select * from audit where left(name, 253) = left($1, 253) and name = $1 offset 0) a
     where record #>> '{object,uid}' = $2 and cluster = $3 and time <= $4::timestamptz order by id desc limit $5`,
    object.name,
    object.uid,
    object.cluster,
    iso(at) ?? 'infinity',
    limit,
  );
  return rows.reverse().map(({ record }) => record);
}

export async function readPlanFacts(sql: Sql, id: string): Promise<PlanFacts | undefined> {
  const [row] = await sql.rows<PlanFacts>(
    `select id, state, needs, reasons, waived, message, ${ms('created_at')} as "createdAt", ${ms('due_at')} as "dueAt",
       ${ms('started_at')} as "startedAt", ${ms('finished_at')} as "finishedAt"
     from plans where id = $1`,
    id,
  );
  return row && present(row);
}

/** A plan's newest approvals and rejections, oldest first. */
export async function readPlanDecisions(sql: Sql, plan: string): Promise<AuditRecord[]> {
  const rows = await sql.rows<{ record: AuditRecord }>(
    `select ${RECORD} from (select * from audit where name is null and plan_id = $1 offset 0) a
     where record ->> 'action' in ('Approve', 'Reject') order by id desc limit ${MOST_DECISIONS_READ}`,
    plan,
  );
  return rows.reverse().map(({ record }) => record);
}

/** The rejection behind a finding, unless it has been taken back or replaced since the time. */
export async function readRejection(sql: Sql, finding: DatedFinding, at = Infinity): Promise<Rejection | undefined> {
  const plan = rejectedPlanOf(finding);
  if (plan === undefined) return undefined;
  const [row] = await sql.rows<{ rejection: Rejection | null }>('select rejection from plans where id = $1', plan);
  return row?.rejection && Date.parse(row.rejection.time) <= at ? row.rejection : undefined;
}

/** The snooze behind a finding, as it stood at a time. */
export async function readSnooze(sql: Sql, finding: DatedFinding, at?: number): Promise<AuditRecord | undefined> {
  const plan = snoozedPlanOf(finding);
  if (plan === undefined) return undefined;
  const [row] = await sql.rows<{ record: AuditRecord }>(
    `select ${RECORD} from (select * from audit where name is null and plan_id = $1 offset 0) a
     where record ->> 'action' = 'Snooze' and time <= $2::timestamptz order by id desc limit 1`,
    plan,
    iso(at) ?? 'infinity',
  );
  return row?.record;
}

/** The pauses that held a policy in a cluster at a time. Those that have ended or been extended since are in the audit trail. */
export async function readPausesOver(sql: Sql, cluster: string, policy: string, at?: number): Promise<Pause[]> {
  const rows = await sql.rows<PauseRow>(
    `select id, name, cluster, policy, actor, reason, time, until from (
       select distinct on (id) * from (
         select id, name, cluster, policy, actor, reason, time, until, true as held, 0::bigint as place from pauses
         union all
         select coalesce(record #>> '{pause,id}', ${ID_OF_SCOPE}), record #>> '{pause,name}', cluster, policy,
           record ->> 'actor', record ->> 'reason', time, (record #>> '{pause,until}')::timestamptz,
           record ->> 'action' = 'Pause', id
         from (
           select id, record, time, coalesce(cluster, '') as cluster, coalesce(record ->> 'policy', '') as policy
           from audit where name is null and plan_id is null and $3::timestamptz < 'infinity' offset 0
         ) a where record ->> 'action' in ('Pause', 'Resume')
       ) x where cluster in ('', $1) and policy in ('', $2) and time <= $3::timestamptz order by id, place desc
     ) x where held order by time, id`,
    cluster,
    policy,
    iso(at) ?? 'infinity',
  );
  return rows.map(toPause);
}
