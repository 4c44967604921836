import type { PlanRecord, StandingPlan } from '#forensics';
import type { Sql } from '../../db/database.js';
import { inPieces } from '../../db/pieces.js';
import { json, millis } from '../../db/values.js';
import { forecastRecord } from '../tree/forecast-record.js';

const PLANS_OF = `select q.i, p.id, p.state, p.reasons, ${millis('p.due_at')}::float8 as "dueAt"
  from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, uid text, policy text),
    lateral (select id from objects where uid = q.uid and cluster || '' = q.cluster and kind = q.kind offset 0) o,
    lateral (select plan_id from findings where object_id = o.id and policy = q.policy offset 0) f,
    lateral (select * from plans where id = f.plan_id offset 0) p
  where p.state in ('Reported', 'Waiting', 'NeedsApproval', 'Running')`;

/** What a preview must know of the plans that exist, and of what would hold new ones. */
export async function planRecord(sql: Sql): Promise<PlanRecord> {
  return {
    ...(await forecastRecord(sql)),
    plansOf: (findings) =>
      inPieces(findings, async (some) => {
        const asked = some.map(({ object: { cluster, kind, uid }, policy }, i) => ({ i, cluster, kind, uid, policy }));
        const rows = await sql.rows<StandingPlan & { i: number }>(PLANS_OF, json(asked));
        const found = new Map(rows.map(({ i, ...plan }) => [i, plan]));
        return some.map((_, i) => found.get(i));
      }),
  };
}
