// What restores have made of a plan's deletions.
import type { LastRestore, OwnerRef, PlanContent, PlanRestores, PlannedObject } from '#contracts';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { SETTLED } from './items.js';
import { readOwnerStates } from './with-owner.js';

/** The items `i` of the restores `r` that were meant to change something. */
const REAL_ITEMS = 'restore_items i join restores r on r.id = i.restore_id and not r.dry_run';

/** By UID. A later restore finds the name taken by the object that an earlier one brought back, so that one counts. */
async function readLastRestores(sql: Sql, plan: string, uids: readonly string[]): Promise<Map<string, LastRestore>> {
  if (uids.length === 0) return new Map();
  const rows = await sql.rows<Omit<LastRestore, 'time'> & { uid: string; time: Date }>(
    `select distinct on (i.uid) i.uid, r.id, r.actor, i.state, i.message, i.new_uid as "newUid",
       coalesce(i.settled_at, r.created_at) as time
     from ${REAL_ITEMS} where i.plan_id = $1 and i.uid = any($2::text[])
     order by i.uid, i.state <> 'Restored', r.created_at desc`,
    plan,
    uids,
  );
  return new Map(rows.map(({ uid, time, ...row }) => [uid, { ...present(row), time: time.toISOString() }]));
}

/** A plan's objects, or what they take along, each with its last restore. */
export async function withRestores<Item extends PlannedObject | PlanContent>(
  sql: Sql,
  plan: string,
  items: readonly Item[],
): Promise<Item[]> {
  const uids = items.map(({ uid }) => uid);
  const restores = await readLastRestores(sql, plan, uids);
  return items.map((item) => (restores.has(item.uid) ? { ...item, restore: restores.get(item.uid) } : item));
}

/** Of what went along, an object whose name is taken counts as back: Kubernetes refills every new Namespace. */
async function countRestored(sql: Sql, plan: string): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    `with done as (
       select target_uid, uid, name_hash from ${REAL_ITEMS}
       where plan_id = $1 and (state in ('Restored', 'Skipped') or state = 'Exists' and uid <> target_uid)
     )
     select case when exists (select from done) then (select count(*)::integer from (
       select uid from intents i where plan_id = $1 and ${SETTLED}
       intersect select uid from backups where plan_id = $1 and uid = target_uid
       except select target_uid from (
         select target_uid, uid, name_hash from backups where plan_id = $1 except select * from done) lacking
     ) back) else 0 end as count`,
    plan,
  );
  return row?.count ?? 0;
}

export async function readPlanRestores(
  sql: Sql,
  { id, owner }: { readonly id: string; readonly owner: OwnerRef },
): Promise<PlanRestores> {
  const restored = await countRestored(sql, id);
  if (owner.uid === undefined) return { restored };
  const [known] = await readOwnerStates(sql, [owner]);
  const isRestorable = known && (known.isGone ? !known.isTaken : known.isUnwatched);
  return {
    restored,
    backedUpOwner: isRestorable ? known.backup : undefined,
    ownerRestore: (await readLastRestores(sql, known?.deletedIn ?? id, [owner.uid])).get(owner.uid),
  };
}
