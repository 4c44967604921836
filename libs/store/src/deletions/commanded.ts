// What the executor reads before a batch.
import type { Catalogue, OwnerRef, Reason } from '#contracts';
import type { Policy, TakenAlong } from '#ownership';
import { readCatalogue, readClusters } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import type { ClusterRow } from '../db/entities.js';
import { json } from '../db/values.js';
import { FACT_JSON, type FactJson, type StoredFact, fromJson } from '../objects/read.js';
import { APPROVED_TAKES } from '../plans/approvals.js';
import { RUNNING, type RunningPlan, STANDING, type StandingRow, byRevision, withinWindows } from '../plans/run.js';
import { readPolicies } from '../policies/policies.js';
import { INTENT_JSON, type IntentSnapshot, type StoredIntent } from './intents.js';

const policiesAt = byRevision(readPolicies);

export interface RecordedCluster {
  readonly catalogue?: Catalogue;
  readonly fingerprint?: string | null;
  readonly retired?: boolean;
}

const recordOf = async (sql: Sql, row: ClusterRow | undefined): Promise<RecordedCluster> => ({
  fingerprint: row?.fingerprint,
  retired: row?.retired,
  catalogue: row && (await readCatalogue(sql, row)),
});

export const readRecordedCluster = async (sql: Sql, name: string): Promise<RecordedCluster> =>
  recordOf(sql, (await readClusters(sql, [name])).get(name));

export interface PendingItem {
  readonly plan: string;
  readonly fact: StoredFact;
  readonly rank: number;
  /** What its plan showed that it takes along, at the approval if there was one. */
  readonly takes: readonly TakenAlong[];
  /** Whether the recorded finding still puts it in this plan. */
  readonly wanted: boolean;
  readonly recorded?: { readonly reason: Reason; readonly message: string; readonly owners: readonly OwnerRef[] };
}

/** All that the database says of a batch before its objects are read from the cluster. */
export interface Commanded {
  readonly policies: readonly Policy[];
  /** Those that may delete. */
  readonly plans: readonly RunningPlan[];
  /** In the order asked. */
  readonly items: readonly PendingItem[];
  readonly snapshot: IntentSnapshot;
  readonly cluster: RecordedCluster;
}

type ItemJson = [string, FactJson, number, TakenAlong[], boolean, PendingItem['recorded'] | null, StoredIntent | null];

/** `uids` are by plan. It is one statement, since a lone deletion waits for it. */
export async function readCommanded(
  sql: Sql,
  cluster: string,
  uids: ReadonlyMap<string, readonly string[]>,
): Promise<Commanded> {
  const [row] = await sql.rows<StandingRow & { policies: string; cluster: ClusterRow | null; items: ItemJson[] }>(
    `with ${RUNNING} select ${STANDING},
       coalesce((select revision from policy_sets order by id desc limit 1), '') as policies,
       (select json_build_object('name', name, 'fingerprint', fingerprint, 'retired', retired, 'catalogueDigest', catalogue_digest)
        from clusters where name = $1) as cluster,
       (select coalesce(json_agg(json_build_array(r.id, o.fact, i.rank, i.takes, coalesce(f.plan_id = r.id, false), f.recorded,
          (select ${INTENT_JSON} from intents where uid = w.uid and cluster || '' = $1))), '[]')
        from running r, jsonb_array_elements_text((select $3::text::jsonb) -> r.id) as w(uid),
        lateral (select o.id, ${FACT_JSON} as fact from objects o where o.uid = w.uid and o.cluster || '' = $1 offset 0) o,
        lateral (select rank, ${APPROVED_TAKES} as takes from plan_items i where plan_id = r.id and object_id = o.id and state || '' = 'Pending' offset 0) i
        left join lateral (
          select plan_id, json_build_object('reason', reason, 'message', message, 'owners', owners) as recorded
          from findings where object_id = o.id and policy = r.policy offset 0
        ) f on true) as items`,
    cluster,
    [...uids.keys()],
    json(Object.fromEntries(uids)),
  );
  const { items, policies: revision, cluster: known } = row!;
  const running = await withinWindows(sql, cluster, row!);
  const { policies } = await policiesAt(sql, revision);
  return {
    policies,
    plans: running.filter((plan) =>
      policies.some(({ name, digest }) => name === plan.policy && digest === plan.policyDigest),
    ),
    items: items.map(([plan, fact, rank, takes, wanted, recorded]) => ({
      plan,
      fact: fromJson(fact),
      rank,
      takes,
      wanted,
      recorded: recorded ?? undefined,
    })),
    snapshot: {
      at: await sql.now(),
      intents: new Map(items.flatMap(([, , , , , , intent]) => (intent ? [[intent.uid, intent]] : []))),
    },
    cluster: await recordOf(sql, known ?? undefined),
  };
}
