import { randomBytes } from 'node:crypto';
import {
  GLEANER_ACTOR,
  type Restore,
  type RestoreRequest,
  type RestoredObject,
  UNSTICK_ID,
  UsageError,
  UserError,
} from '#contracts';
import { CRD, NAMESPACE } from '#ownership';
import { Conditions, kindsSpelled } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { RestoreRow } from '../db/entities.js';
import { namespaceAt, placeOfRow } from '../db/places.js';
import { present, storable } from '../db/values.js';
import { COPIED, ONE_FOR_EACH_NAME, SETTLED } from './items.js';
import { addOwners } from './with-owner.js';

/** The deletions that the request means, as conditions on their intents `i`. */
async function deletionsIn(sql: Sql, request: RestoreRequest): Promise<Conditions> {
  const where = new Conditions()
    .add('i.plan_id = any(?::text[])', request.plans?.length ? request.plans : undefined)
    .add('i.cluster = ?', request.cluster)
    .add(`i.entry ->> 'policy' = ?`, request.policy);
  await where.ownedBy(sql, `i.entry -> 'owners'`, request.owner);
  return where.during(sql, 'i.time', request);
}

/** Whether the backup with this alias is one that the request names. */
async function named(sql: Sql, where: Conditions, request: RestoreRequest, alias: string): Promise<string> {
  const is = async (kind?: string, name?: string, namespace?: string): Promise<string> => {
    const kinds = await kindsSpelled(sql, kind);
    const parts = [
      kinds && `lower(${alias}.kind) = any(${where.bind(kinds)}::text[])`,
      name !== undefined && `${alias}.name = ${where.bind(name)}`,
      namespace !== undefined && `${where.bind(namespace)} = ${namespaceAt(placeOfRow(alias))}`,
    ];
    return `(${parts.filter(Boolean).join(' and ') || 'true'})`;
  };
  const only = [];
  for (const each of request.only ?? []) only.push(await is(...(each.split('/') as [string, string])));
  return `${await is(request.kind, request.name, request.namespace)} and (${only.join(' or ') || 'true'})`;
}

/** A plan that has deleted nothing yet still has an owner to restore. */
async function checkPlans(sql: Sql, plans: readonly string[], withOwner = false): Promise<void> {
  const empty = await sql.rows<{ id: string; state: string | null }>(
    `select id, (select state from plans where id = given.id) from unnest($1::text[]) as given(id)
     where not exists (
       select from intents i join backups b on b.plan_id = i.plan_id and b.target_uid = i.uid and b.uid = i.uid
       where i.plan_id = given.id and ${SETTLED})`,
    plans,
  );
  const lacking = empty.find(({ state }) => !withOwner || state === null || state === 'Done');
  if (!lacking) return;
  const why =
    lacking.state === 'Done'
      ? 'they have expired, or its objects were gone already'
      : `it is ${lacking.state}, and has deleted nothing`;
  throw new UserError(
    lacking.state
      ? `plan ${lacking.id} has no backups: ${why}`
      : `there is no plan ${lacking.id}; \`gleaner plans\` lists them`,
  );
}

async function openRestore(
  sql: Sql,
  {
    actor,
    reason,
    dryRun = false,
    putBack = false,
  }: { actor: string; reason?: string; dryRun?: boolean; putBack?: boolean },
): Promise<string> {
  const id = `r-${randomBytes(6).toString('hex')}`;
  const now = new Date(await sql.now());
  await sql.manager.insert(RestoreRow, {
    id,
    actor,
    reason: storable(reason ?? null),
    dryRun,
    putBack,
    createdAt: now,
    movedAt: now,
  });
  return id;
}

/** Asks for deleted objects to be restored, with all that was backed up with them, because their owner has returned. */
export async function requestPutBack(
  sql: Sql,
  { plan, cluster, targets, reason }: { plan: string; cluster: string; targets: readonly string[]; reason: string },
): Promise<string> {
  const id = await openRestore(sql, { actor: GLEANER_ACTOR, reason, putBack: true });
  await sql.rows(
    `insert into restore_items (restore_id, ${COPIED})
     ${ONE_FOR_EACH_NAME.select} $1::text, ${COPIED} from backups
     where plan_id = $2 and target_uid = any($4::text[]) and cluster = $3 ${ONE_FOR_EACH_NAME.order}`,
    id,
    plan,
    cluster,
    targets,
  );
  return id;
}

/** The backup that `gleaner unstick` made belongs to no plan, so only its own id restores it, and no filter does. */
async function restoreUnstuck(sql: Sql, request: RestoreRequest, actor: string): Promise<string> {
  const { plans = [], dryRun, withOwner, reason, ...filters } = request;
  if (withOwner) throw new UsageError('the backups of `gleaner unstick` have no owner; leave out --with-owner');
  if (!plans.every((each) => UNSTICK_ID.test(each)) || Object.values(filters).some((each) => each !== undefined))
    throw new UsageError('restore the backups of `gleaner unstick` by their ids alone, without plans or filters');
  const [lacking] = await sql.rows<{ id: string }>(
    'select id from unnest($1::text[]) as given(id) where not exists (select from backups where plan_id = given.id)',
    plans,
  );
  if (lacking)
    throw new UserError(
      `there is no backup ${lacking.id}; \`gleaner audit --action Unstick\` shows the ids, and backups expire`,
    );
  const id = await openRestore(sql, { actor, reason, dryRun });
  await sql.rows(
    `insert into restore_items (restore_id, ${COPIED})
     ${ONE_FOR_EACH_NAME.select} $1::text, ${COPIED} from backups where plan_id = any($2::text[]) ${ONE_FOR_EACH_NAME.order}`,
    id,
    plans,
  );
  return id;
}

/** Records what is to be restored, for the executor. An object brings what went with it, and its Namespace or CRD if it went with that. */
export async function requestRestore(sql: Sql, request: RestoreRequest, actor: string): Promise<string> {
  const { plans = [], only = [], dryRun = false, withOwner, reason, ...filters } = request;
  if (plans.length + only.length + Object.keys(filters).length === 0)
    throw new UsageError(
      'this would restore everything that Gleaner ever deleted; name a plan, or give a filter such as --since 1h',
    );
  if (plans.some((each) => UNSTICK_ID.test(each))) return restoreUnstuck(sql, request, actor);
  await checkPlans(sql, plans, withOwner);

  const id = await openRestore(sql, { actor, reason, dryRun });
  const where = await deletionsIn(sql, request);
  const [own, ofTarget] = [await named(sql, where, request, 'b'), await named(sql, where, request, 't')];
  const added = await sql.rows(
    `with candidates as (
       select b.plan_id, b.target_uid, b.uid, b.name_hash, b.cluster, b.kind, b.namespace, b.name, b.parents, i.time,
         (${own}) or (${ofTarget}) as wanted, ${only.length > 0 ? own : 'false'} as named
       from intents i
       join backups t on t.plan_id = i.plan_id and t.target_uid = i.uid and t.uid = i.uid
       join backups b on b.plan_id = i.plan_id and b.target_uid = i.uid
       where ${SETTLED} and ${String(where)}
     ), grouped as (
       select *, bool_or(wanted) over (partition by plan_id, target_uid) as any_wanted from candidates
     )
     insert into restore_items (restore_id, named, ${COPIED})
     ${ONE_FOR_EACH_NAME.select} ${where.bind(id)}::text, named, ${COPIED}
     from grouped where wanted or (any_wanted and uid = target_uid and kind in ('${NAMESPACE}', '${CRD}'))
     ${ONE_FOR_EACH_NAME.order}
     returning true`,
    ...where.parameters,
  );
  const owners = withOwner ? await addOwners(sql, id, request) : 0;
  if (added.length + owners === 0)
    throw new UserError(
      'no backup matches; `gleaner audit --outcome Deleted` shows what was deleted, and backups expire',
    );
  return id;
}

export async function readRestore(sql: Sql, id: string): Promise<Restore> {
  const request = await sql.manager.findOneBy(RestoreRow, { id });
  if (!request) throw new UserError(`there is no restore ${id}; pass the id that the request gave`);
  const rows = await sql.rows<RestoredObject>(
    `select cluster, kind, nullif(namespace, '') as namespace, name, uid, plan_id as plan, state, message, new_uid as "newUid",
       nullif(is_owner, false) as "isOwner"
     from restore_items where restore_id = $1 order by not is_owner, settled_at, cluster, kind, namespace, name`,
    id,
  );
  return { id, dryRun: request.dryRun, done: rows.every(({ state }) => state !== 'Pending'), items: rows.map(present) };
}
