import type { PolicyEntry } from '#contracts';
import type { Policy } from '#ownership';
import { compilePolicy } from '#policy';
import type { Sql } from '../db/database.js';
import { PolicySetRow } from '../db/entities.js';
import { storable } from '../db/values.js';
import { endFindingsWhere } from '../findings/write.js';
import { cancelPlans } from '../plans/write-state.js';

export interface PolicySet {
  readonly revision: string;
  readonly entries: readonly PolicyEntry[];
  readonly policies: readonly Policy[];
}

const NONE: PolicySet = { revision: '', entries: [], policies: [] };
let compiled = NONE;

/** The policies of a revision, if this process has them at hand. */
export const compiledPolicies = (revision?: string | null): PolicySet | undefined =>
  revision === compiled.revision ? compiled : undefined;

/** The policies in force. Every service takes them from here, so all judge by the same ones. */
export async function readPolicies(sql: Sql): Promise<PolicySet> {
  const [last] = await sql.rows<{ id: string; revision: string }>(
    'select id, revision from policy_sets order by id desc limit 1',
  );
  if (!last) return NONE;
  if (last.revision === compiled.revision) return compiled;
  const { revision, entries } = await sql.manager.findOneByOrFail(PolicySetRow, { id: last.id });
  return (compiled = { revision, entries, policies: entries.map(compilePolicy) });
}

export async function writePolicies(sql: Sql, revision: string, entries: readonly PolicyEntry[]): Promise<void> {
  const time = new Date(await sql.now());
  await sql.manager.save(PolicySetRow, { revision, entries: storable([...entries]), time }, { transaction: false });
}

/** Cancels the open plans of policies that were edited or removed, and forgets their findings, so grace starts again. */
export async function resetPolicies(sql: Sql, names: readonly string[]): Promise<void> {
  await cancelPlans(sql, { policies: names }, 'its policy was edited or removed');
  await endFindingsWhere(sql, 'policy = any($2::text[])', names);
  await sql.rows('delete from refusals where policy = any($1::text[])', names);
}
