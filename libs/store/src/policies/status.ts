import { type Status, groupBy } from '#contracts';
import type { Policy } from '#ownership';
import { type Admission, type PolicyCounts, namesInForce, problemOf } from '#policy';
import { readBlindness } from '../clusters/blindness.js';
import { countVerdicts } from '../counts/findings.js';
import { countPlans } from '../counts/plans.js';
import type { Sql } from '../db/database.js';
import { PolicySourcesRow } from '../db/entities.js';

/** A watcher lists the objects every 30 seconds. */
const UNREAD_AFTER_MS = 120_000;
const UNREAD = 'no watcher is reading it; check that one has a cluster of this name';
const OPEN = ['Reported', 'Waiting', 'NeedsApproval', 'Running'];

export async function readAdmissions(sql: Sql, cluster: string): Promise<Admission[]> {
  const row = await sql.manager.findOne(PolicySourcesRow, {
    where: { cluster },
    select: { one: true, admissions: true },
  });
  return row?.admissions ?? [];
}

export async function readPolicyCounts(sql: Sql): Promise<PolicyCounts> {
  const open = (await countPlans(sql)).filter(({ state }) => OPEN.includes(state));
  return {
    findings: await countVerdicts(sql, await readBlindness(sql)),
    openPlans: [...groupBy(open, ({ policy }) => policy)].map(([policy, counts]) => ({
      policy,
      count: counts.reduce((sum, { count }) => sum + count, 0),
    })),
  };
}

interface Origins {
  readonly sourceOf: (policy: Policy) => Status['policies'][number]['source'];
  readonly policyCluster?: Status['policyCluster'];
}

export async function readPolicyOrigins(sql: Sql): Promise<Origins> {
  const select = { one: true, packed: true, cluster: true, readAt: true, problem: true, admissions: true };
  const row = await sql.manager.findOne(PolicySourcesRow, { where: { one: true }, select });
  const fromCluster = new Set(row?.admissions.flatMap(namesInForce));
  const sourceOf: Origins['sourceOf'] = ({ name, implied }) =>
    implied ? 'default' : fromCluster.has(name) ? 'cluster' : row?.packed.includes(name) ? 'pack' : 'file';
  if (!row?.cluster) return { sourceOf };
  const unread = (await sql.now()) - (row.readAt?.getTime() ?? 0) > UNREAD_AFTER_MS;
  return {
    sourceOf,
    policyCluster: {
      name: row.cluster,
      readAt: row.readAt?.toISOString(),
      problem: row.problem ?? (unread ? UNREAD : undefined),
      objects: row.admissions.map((each) => ({
        name: each.name,
        policies: namesInForce(each),
        problem: problemOf(each),
      })),
    },
  };
}
