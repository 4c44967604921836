import { type Catalogue, type ObjectQuery, type PolicyEntry, type WindowEntry, iso } from '#contracts';
import { Coverage, type WrittenPolicy } from '#forensics';
import type { DeletionWindow, Policy } from '#ownership';
import { compilePolicy, compileWindow } from '#policy';
import { readCatalogue, readClusters } from '../../clusters/clusters.js';
import type { Sql } from '../../db/database.js';
import { type Incarnation, locate } from '../../objects/locate.js';
import { readPolicies } from '../../policies/policies.js';
import { readWindows } from '../../windows/windows.js';

/** A finding's policy is nearly always in the set of its time. The rest allow for a clock that was set back. */
const SETS_TRIED = 5;

type WrittenSpec = Pick<WrittenPolicy, 'expire' | 'unusedFor'> & { owners?: WrittenPolicy['links'] };

function written(policy: Policy, { document }: PolicyEntry): WrittenPolicy {
  const { owners = [], expire, unusedFor } = document.spec as WrittenSpec;
  return { policy, links: owners, expire, unusedFor };
}

const spelled = (entry: PolicyEntry): WrittenPolicy => written(compilePolicy(entry), entry);

/** The policies in force at a time. */
export async function readPoliciesAt(sql: Sql, at?: number): Promise<WrittenPolicy[]> {
  const { revision, entries, policies } = await readPolicies(sql);
  if (at !== undefined) {
    const [then] = await sql.rows<{ revision: string; entries: PolicyEntry[] }>(
      'select revision, entries from policy_sets where time <= $1::timestamptz order by id desc limit 1',
      iso(at),
    );
    if (then?.revision !== revision) return (then?.entries ?? []).map(spelled);
  }
  return policies.map((policy, i) => written(policy, entries[i] as PolicyEntry));
}

/** The windows in force at a time. */
export async function readWindowsAt(sql: Sql, at?: number): Promise<readonly DeletionWindow[]> {
  if (at === undefined) return (await readWindows(sql)).windows;
  const [then] = await sql.rows<{ entries: WindowEntry[] }>(
    `select data -> 'windows' as entries from events
     where uid is null and type = 'windows.changed' and time <= $1::timestamptz order by id + 0 desc limit 1`,
    iso(at),
  );
  return then?.entries.map(compileWindow) ?? [];
}

/** The version of a policy by which something was judged at a time. */
export async function readPolicyVersion(
  sql: Sql,
  name: string,
  digest: string,
  time: number,
): Promise<WrittenPolicy | undefined> {
  const rows = await sql.rows<{ entry: PolicyEntry }>(
    `select entry from (select id, entries from policy_sets where time <= $2::timestamptz order by id desc limit ${SETS_TRIED}) s,
       jsonb_array_elements(entries) entry
     where entry #>> '{document,metadata,name}' = $1 order by id desc`,
    name,
    iso(time),
  );
  for (const { entry } of rows) {
    const version = spelled(entry);
    if (version.policy.digest === digest) return version;
  }
  return undefined;
}

/** Only the present catalogues are kept, so for a past time a kind or a cluster that has left counts as there. */
export async function readCoverage(
  { unscoped: sql }: Sql,
  policies: readonly WrittenPolicy[],
  at?: number,
): Promise<Coverage> {
  const catalogues = new Map<string, Catalogue>();
  for (const row of (await readClusters(sql)).values()) {
    const catalogue = row.retired && at === undefined ? undefined : await readCatalogue(sql, row);
    if (!catalogue) continue;
    const manifestToRestore = at !== undefined && catalogue.kinds.some(({ removed }) => removed);
    catalogues.set(
      row.name,
      manifestToRestore ? { ...catalogue, kinds: catalogue.kinds.map(({ removed, ...info }) => info) } : catalogue,
    );
  }
  return new Coverage(
    policies.map(({ policy }) => policy),
    catalogues,
  );
}

/** Every incarnation of the name, even where a UID picks one of them. */
export async function locateAll(sql: Sql, query: ObjectQuery): Promise<Incarnation[]> {
  const found = await locate(sql, query);
  const [picked] = found;
  if (query.uid === undefined || !picked) return found;
  const { cluster, kind, namespace, name, uid } = picked;
  const all = await locate(sql, { cluster, kind, name, namespace: namespace ?? '' });
  return all.some((each) => each.uid === uid) ? all : [picked, ...all];
}
