import type { ApprovalReason, Finding, ItemState, OwnerRef, PlanState } from '#contracts';
import { type FreesByObject, ownerKey } from '#ownership';
import type { Sql } from '../db/database.js';
import { namespaceAt, placeOfRow } from '../db/places.js';
import { hashed, hashing, json } from '../db/values.js';

/** The columns that `findings` and `past_findings` share. */
export const FINDING_COLUMNS = `object_id, policy, verdict, reason, message, owners, basis, plan_id, digest, since, written_at,
  policy_digest, link, owner_keys, evidence`;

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
  readonly holdsData?: boolean;
  readonly takesDigest?: string;
  readonly frees?: FreesByObject;
}

export interface FindingWrite
  extends FindingName, Pick<Finding, 'verdict' | 'reason' | 'message' | 'evidence' | 'owners' | 'plan'> {
  readonly basis: readonly string[];
  readonly policyDigest: string;
  readonly link?: number;
  readonly digest: string;
}

/** What `owner_keys` holds for an owner. Two owners can share one, so check `owners` too. */
export const ownerHash = (owner: OwnerRef): number => hashed(ownerKey(owner));

const GIVEN = `select * from jsonb_to_recordset($1::text::jsonb) as f(
  id bigint, policy text, verdict text, reason text, message text, owners jsonb, basis text[], plan text, digest text,
  "policyDigest" text, link smallint, keys bigint[], evidence jsonb)`;
const INSERT = `insert into findings (
    object_id, policy, verdict, reason, message, owners, basis, plan_id, digest, policy_digest, link, owner_keys, evidence,
    since, written_at, object_cluster, object_namespace)
  select g.*, $2::timestamptz, $2::timestamptz, coalesce(o.cluster, ''), coalesce(o.namespace, '')
  from given g left join lateral (
    select cluster, ${namespaceAt(placeOfRow('o'))} as namespace from objects o where id = g.id offset 0) o on true`;

function rowsOf(findings: readonly FindingWrite[]): string {
  const hashOf = hashing();
  return json(
    findings.map((finding) => ({ keys: finding.owners.map((owner) => hashOf(ownerKey(owner))), ...finding })),
  );
}

/** For objects that have no finding under the policy. */
export async function addFindings(sql: Sql, findings: readonly FindingWrite[]): Promise<void> {
  if (findings.length > 0)
    await sql.send(`with given as (${GIVEN}) ${INSERT}`, rowsOf(findings), await sql.timestamp());
}

/** Each finding that is replaced or dropped moves to `past_findings`. */
export async function writeFindings(sql: Sql, findings: readonly FindingWrite[]): Promise<void> {
  if (findings.length === 0) return;
  await sql.send(
    `with given as (${GIVEN}), past as (
       insert into past_findings (${FINDING_COLUMNS}, until, final)
       select f.*, $2::timestamptz, false
       from given g, lateral (select ${FINDING_COLUMNS} from findings where object_id = g.id and policy = g.policy offset 0) f
     )
     ${INSERT}
     on conflict (object_id, policy) do update set
       verdict = excluded.verdict, reason = excluded.reason, message = excluded.message, owners = excluded.owners,
       basis = excluded.basis, plan_id = excluded.plan_id, digest = excluded.digest, policy_digest = excluded.policy_digest,
       link = excluded.link, owner_keys = excluded.owner_keys, evidence = excluded.evidence,
       written_at = excluded.written_at,
       since = case when findings.reason = excluded.reason then findings.since else excluded.since end`,
    rowsOf(findings),
    await sql.timestamp(),
  );
}

/** Ends the findings that a condition picks. Its parameters start at $2. `final`: the object's deletion ended it. */
export async function endFindingsWhere(sql: Sql, condition: string, ...parameters: unknown[]): Promise<void> {
  await sql.send(
    `with ended as (delete from findings where ${condition} returning ${FINDING_COLUMNS})
     insert into past_findings (${FINDING_COLUMNS}, until, final)
     select *, $1::timestamptz, exists (select from objects o where o.id = object_id and o.lived_until is not null offset 0) from ended`,
    await sql.timestamp(),
    ...parameters,
  );
}

const named = (table: string, names: string): string => `ctid = any(array(
  select r.ctid from jsonb_to_recordset(${names}::text::jsonb) as n(id bigint, policy text),
  lateral (select ctid from ${table} where object_id = n.id and policy = n.policy offset 0) r))`;

const namesOf = (names: readonly FindingName[]): string => json(names.map(({ id, policy }) => ({ id, policy })));

export async function endFindings(sql: Sql, names: readonly FindingName[]): Promise<void> {
  if (names.length > 0) await endFindingsWhere(sql, named('findings', '$2'), namesOf(names));
}

export async function dropRefusals(sql: Sql, names: readonly FindingName[]): Promise<void> {
  if (names.length > 0) await sql.send(`delete from refusals where ${named('refusals', '$1')}`, namesOf(names));
}
