import { GLEANER_ACTOR } from '#contracts';
import { isOpen } from '#ownership';
import { CLUSTERS_WITH_WATCHER, readBlindness, whyClusterBlind } from '../clusters/blindness.js';
import { type StuckCount, countStuck } from '../counts/deletions.js';
import { type VerdictCount, countVerdicts } from '../counts/findings.js';
import { type PlanCount, countPlans } from '../counts/plans.js';
import { countEntries } from '../counts/queue.js';
import { readClusterTotals } from '../counts/streams.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { readFailedPutBacks } from '../deletions/failures.js';
import { readPolicies } from '../policies/policies.js';
import { readWindows } from '../windows/windows.js';
import { readMessageCounts } from './lag.js';

/** What the gauges show. */
export interface Vitals {
  /** Those that are not retired. */
  readonly clusters: readonly {
    cluster: string;
    blind: boolean;
    replaced: boolean;
    streams: number;
    blindStreams: number;
    queued: number;
  }[];
  readonly policies: readonly { policy: string; mode: string }[];
  readonly findings: readonly VerdictCount[];
  readonly plans: readonly PlanCount[];
  /** Of the plans that need approval, and of those that run. */
  readonly oldestPlans: readonly (Omit<PlanCount, 'count'> & { seconds: number })[];
  readonly stuck: readonly StuckCount[];
  /** An empty cluster or policy means all. */
  readonly pauses: readonly { cluster: string; policy: string; by: 'gleaner' | 'person' }[];
  readonly windows: readonly { window: string; source: string; closed: boolean; unreadable: boolean }[];
  readonly failedPutBacks: readonly { cluster: string }[];
  readonly lag: number;
  readonly unreadable: number;
}

async function readClusterVitals(sql: Sql): Promise<Vitals['clusters']> {
  const rows = await sql.rows<{ cluster: string; replaced: boolean; blind: boolean }>(
    `select c.name as cluster, c.offered_fingerprint is not null as replaced, ${whyClusterBlind('$1')} is not null as blind
     from ${CLUSTERS_WITH_WATCHER} where not c.retired`,
    await sql.timestamp(),
  );
  const [totals, queued] = [await readClusterTotals(sql), await countEntries(sql)];
  return rows.map((row) => {
    const { streams = 0, blind = 0 } = totals.get(row.cluster) ?? {};
    return { ...row, streams, blindStreams: blind, queued: queued.get(row.cluster) ?? 0 };
  });
}

async function readOldestPlans(sql: Sql, plans: readonly PlanCount[]): Promise<Vitals['oldestPlans']> {
  return sql.rows(
    `select g.*, greatest(0, extract(epoch from $2::timestamptz - (
       select min(coalesce(started_at, created_at)) from plans
       where state in ('NeedsApproval', 'Running') and cluster = g.cluster and policy = g.policy and state = g.state)))::float8 as seconds
     from jsonb_to_recordset($1::text::jsonb) as g(cluster text, policy text, state text)`,
    json(plans.filter(({ state }) => state === 'NeedsApproval' || state === 'Running')),
    await sql.timestamp(),
  );
}

/** Call it in a snapshot. */
export async function readVitals(sql: Sql): Promise<Vitals> {
  const pauses = await sql.rows<Vitals['pauses'][number]>(
    `select cluster, policy, case when actor = $1 then 'gleaner' else 'person' end as "by" from pauses`,
    GLEANER_ACTOR,
  );
  const { messages: lag, unreadable } = await readMessageCounts(sql);
  const policies = (await readPolicies(sql)).policies.map(({ name, mode }) => ({ policy: name, mode }));
  const [now, plans] = [await sql.now(), await countPlans(sql)];
  const inForce = await readWindows(sql);
  const windows = inForce.windows.map((window, i) => ({
    window: window.name,
    source: inForce.entries[i]?.source ?? '',
    closed: !isOpen(window, now),
    unreadable: window.problem !== undefined,
  }));
  return {
    clusters: await readClusterVitals(sql),
    policies,
    findings: await countVerdicts(sql, await readBlindness(sql)),
    plans,
    oldestPlans: await readOldestPlans(sql, plans),
    stuck: await countStuck(sql),
    pauses,
    windows,
    failedPutBacks: await readFailedPutBacks(sql),
    lag,
    unreadable,
  };
}
