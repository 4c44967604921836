import { type Decided, type RebuildRequest, UserError } from '#contracts';
import type { ReplayState } from '#forensics';
import { appendAudit } from '../audit/append.js';
import { meetClusters, readClusters, writeCatalogue } from '../clusters/clusters.js';
import { recount } from '../counts/fold.js';
import type { Sql } from '../db/database.js';
import { ClusterRow } from '../db/entities.js';
import { lockIntake, lockJudging } from '../db/locks.js';
import { hashed, json } from '../db/values.js';
import { endFindingsWhere } from '../findings/write.js';
import { rebuildLastUses } from '../objects/last-uses.js';
import { writeObjects } from '../objects/write.js';
import { cancelPlans } from '../plans/write-state.js';
import { readPolicies, writePolicies } from '../policies/policies.js';
import { lockPosition } from '../pruning/position.js';
import { type Entry, differingParts, readLives } from './lives.js';
import { readLoggedFleet } from './rows.js';

const OBJECTS_A_READ = 1000;

async function rebuildFleet(sql: Sql, past: ReplayState): Promise<void> {
  const { revision, policies } = past.policies ?? {};
  if (revision && policies && revision !== (await readPolicies(sql)).revision)
    await writePolicies(sql, revision, policies);
  await meetClusters(sql, new Map([...past.clusters].map(([name, { fingerprint }]) => [name, fingerprint])));
  for (const name of (await readClusters(sql)).keys()) {
    const { catalogue, retired = false } = past.clusters.get(name) ?? {};
    if (catalogue) await writeCatalogue(sql, name, catalogue, catalogue);
    // Without this digest the watcher is asked for its catalogue again.
    await sql.manager.update(ClusterRow, { name }, { retired, publishedDigest: null });
  }
  await sql.rows(
    `update streams set listed = false, phase = 'broken', blind = 'it has yet to be listed after a rebuild'
     where listed and cluster || '/' || kind <> all($1::text[])`,
    [...past.streams].filter(([, { listed }]) => listed).map(([key]) => key),
  );
}

async function rewrite(sql: Sql, entries: readonly Entry[]): Promise<void> {
  if (entries.length === 0) return;
  await writeObjects(
    sql,
    entries.map((entry) => ({ ...entry, judge: false })),
  );
  const parents = await sql.rows<{ uid: string; parents: string[] }>(
    `select uid, array_agg(distinct reference ->> 'uid') as parents
     from events, jsonb_array_elements(data #> '{object,metadata,ownerReferences}') reference where uid = any($1::text[]) group by uid`,
    entries.map(({ fact }) => fact.object.metadata.uid),
  );
  const parentsOf = new Map(parents.map((row) => [row.uid, row.parents.map(hashed)]));
  await sql.rows(
    `update objects o set forgotten = g.forgotten, rejected_in = g."rejectedIn", snoozes = g.snoozes, parents = g.parents
     from jsonb_to_recordset($1::text::jsonb) as g(
       cluster text, kind text, uid text, forgotten boolean, "rejectedIn" text, snoozes jsonb, parents bigint[])
     where o.uid = g.uid and o.uid = any($2::text[]) and o.cluster || '' = g.cluster and o.kind = g.kind`,
    json(
      entries.map(({ fact: { cluster, kind, object, rejectedIn, snoozes }, forgotten }) => {
        const { uid } = object.metadata;
        return { cluster, kind, uid, forgotten, rejectedIn, snoozes, parents: parentsOf.get(uid) };
      }),
    ),
    entries.map(({ fact }) => fact.object.metadata.uid),
  );
}

/** Returns how many objects there are, and how many of them were wrong. */
async function rebuildObjects(sql: Sql, { decisions }: ReplayState): Promise<{ objects: number; corrected: number }> {
  const counts = { objects: 0, corrected: 0 };
  for (let after: string | undefined = ''; after !== undefined;) {
    const { lives, last } = await readLives(sql, decisions, after, OBJECTS_A_READ);
    const wrong = lives.flatMap(({ stored, logged }) =>
      logged && (!stored || differingParts(stored, logged).length > 0) ? [logged] : [],
    );
    const unlogged = lives.flatMap(({ stored, logged }) => (stored && !logged ? [stored.fact.id] : []));
    await rewrite(sql, wrong);
    await sql.rows('delete from objects where id = any($1::bigint[])', unlogged);
    counts.objects += lives.length - unlogged.length;
    counts.corrected += wrong.length + unlogged.length;
    after = last;
  }
  return counts;
}

/**
 * Makes the objects, the clusters' kinds and the policies again from the log, and has everything judged again. As after
 * an edit of every policy, open plans are cancelled. It is one transaction, so nothing is judged on half of it.
 */
export async function rebuild(sql: Sql, { reason }: RebuildRequest, actor: string): Promise<Decided> {
  // This waits for a step of pruning, and keeps the next off. Rows may get new ids, so pruning must pass their events again.
  await lockPosition(sql);
  await sql.rows('update pruning set log_after = 0');
  await lockIntake(sql);
  await lockJudging(sql);
  const past = await readLoggedFleet(sql);
  if (!past.policies)
    throw new UserError('the log holds no policies, so there is nothing to rebuild from; nothing was changed');
  await rebuildFleet(sql, past);
  const { objects, corrected } = await rebuildObjects(sql, past);
  await rebuildLastUses(sql);
  const cancelled = await cancelPlans(sql, {}, 'the findings were rebuilt');
  await endFindingsWhere(sql, 'true');
  for (const table of ['reads', 'wide_reads', 'readers', 'dirty', 'refusals', 'inspections', 'marks'])
    await sql.rows(`delete from ${table}`);
  await sql.rows('insert into dirty (cluster, object_id) select cluster, id from objects where lived_until is null');
  await recount(sql);

  const message = `rebuilt from the log: ${corrected} of ${objects} objects differed, and ${cancelled} open plans were cancelled, and will be made again`;
  await appendAudit(sql, [{ actor, action: 'Rebuild', outcome: 'Done', reason, message }]);
  return { changed: true, messages: [message] };
}
