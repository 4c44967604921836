// Adds the deleted owners to a restore, and has everything else wait for them.
import { type BackedUpOwner, type ObjectRef, type OwnerRef, type RestoreRequest, UserError, groupBy } from '#contracts';
import { CRD, NAMESPACE, crdNameOf, describe, kindNamed, ownerKey, staleBackupWarning } from '#ownership';
import { readCatalogues } from '../clusters/clusters.js';
import { Conditions } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { json, present } from '../db/values.js';
import { nameHash } from '../deletions/backups.js';
import { readPolicies } from '../policies/policies.js';
import { COPIED, ONE_FOR_EACH_NAME, SETTLED } from './items.js';

/** An owner of something that a restore brings back. */
interface Candidate {
  readonly owner: OwnerRef;
  /** Empty if the request names the owner by its UID, and Gleaner has deleted nothing of it. */
  readonly plan: string;
  /** Its loss made the plan, or the request names it, or the policy needs every owner. */
  readonly isNeeded: boolean;
}

const hasOwner = (reason: string): string => `${reason} not in ('Expired', 'Unused')`;

interface OwnerState {
  /** Its deletion is on record. */
  readonly isGone: boolean;
  /** As far as is recorded, it or another object has its name now. */
  readonly isTaken: boolean;
  /** The plan in which Gleaner itself deleted it, while that backup lasts. */
  readonly deletedIn?: string;
  readonly backup?: BackedUpOwner;
  readonly isTooLarge: boolean;
  /** Its backup is no longer kept up to date, as after the deletion of its CRD. */
  readonly isUnwatched: boolean;
}

/** In the order asked. */
export async function readOwnerStates(sql: Sql, owners: readonly OwnerRef[]): Promise<OwnerState[]> {
  // An owner is named to whoever may see its dependents. Restoring it takes a scope that holds it too.
  const rows = await sql.unscoped.rows<Omit<OwnerState, 'backup'> & { asOf: Date | null; mayBeStale: boolean }>(
    `select o.id is null or o.lived_until is not null as "isGone",
       exists (
         select from objects where cluster = g.cluster and kind = g.kind and namespace = coalesce(g.namespace, '')
           and left(name, 253) = left(g.name, 253) and name = g.name and lived_until is null offset 0) as "isTaken",
       (select i.plan_id from (select * from intents where uid = g.uid and cluster || '' = g.cluster offset 0) i
        where ${SETTLED} and exists (
          select from backups where plan_id = i.plan_id and target_uid = i.uid and uid = i.uid offset 0)) as "deletedIn",
       case when b.sealed is not null
         then greatest(b.time, case when o.snapshot #> '{metadata,deletionTimestamp}' is null then o.lived_until end) end as "asOf",
       b.uid is not null and b.sealed is null as "isTooLarge",
       b.left_at is not null as "isUnwatched", coalesce(o.deletion ->> 'seen', 'false') <> 'true' as "mayBeStale"
     from rows from (jsonb_to_recordset($1::text::jsonb) as (cluster text, kind text, namespace text, name text, uid text))
       with ordinality as g(cluster, kind, namespace, name, uid, place)
     left join lateral (select * from objects where uid = g.uid and cluster || '' = g.cluster and kind = g.kind offset 0) o on true
     left join lateral (select * from owner_backups where cluster = g.cluster and kind = g.kind and uid = g.uid offset 0) b on true
     order by g.place`,
    json(owners),
  );
  return rows.map(({ asOf, mayBeStale, ...row }) => ({
    ...present(row),
    ...(asOf && { backup: { asOf: asOf.toISOString(), mayBeStale } }),
  }));
}

/**
 * The owners of the restore's objects, the last one lost first. An object's other owners may have been deleted long ago,
 * and on purpose, so they are needed only where the loss of any one would delete it again.
 */
async function readOwnersOfItems(sql: Sql, restore: string, { owner }: RestoreRequest): Promise<Candidate[]> {
  const { policies } = await readPolicies(sql);
  const needAll = policies.filter(({ deleteWhen }) => deleteWhen === 'AnyOwnerGone').map(({ name }) => name);
  const named = await new Conditions().ownedBy(sql, 'jsonb_build_array(owner)', owner);
  return sql.rows<Candidate>(
    `select owner, plan, "isNeeded" from (
       select owner, i.plan_id as plan, max(i.time) as time, min(turn) as turn,
         bool_or((${owner === undefined ? 'turn = 1' : String(named)}) or i.entry ->> 'policy' = any(${named.bind(needAll)}::text[])) as "isNeeded"
       from (select distinct cluster, target_uid from restore_items where restore_id = ${named.bind(restore)}) r,
         lateral (select * from intents where uid = r.target_uid and cluster = r.cluster offset 0) i,
         jsonb_array_elements(i.entry -> 'owners') with ordinality as listed(owner, turn)
       where ${hasOwner(`i.entry ->> 'reason'`)} group by owner, i.plan_id
     ) owners order by time desc, turn`,
    ...named.parameters,
  );
}

/** The owners that a request names by their plans or by a UID, before anything of theirs has been deleted. */
async function readNamedOwners(sql: Sql, request: RestoreRequest, hasOthers: boolean): Promise<Candidate[]> {
  const { plans = [], only = [], owner, withOwner, dryRun, reason, ...filters } = request;
  if (only.length > 0 || Object.values(filters).some((each) => each !== undefined)) return [];
  if (plans.length > 0) {
    const where = new Conditions().add('id = any(?::text[])', plans).always(`state <> 'Done' and ${hasOwner('cause')}`);
    await where.ownedBy(sql, 'jsonb_build_array(owner)', owner);
    return sql.rows(
      `select owner, id as plan, true as "isNeeded" from plans where ${String(where)} order by number desc`,
      ...where.parameters,
    );
  }
  if (hasOthers || owner === undefined) return [];
  const gone = await sql.rows<ObjectRef>(
    `select cluster, kind, nullif(namespace, '') as namespace, name, uid from objects where uid = $1 and lived_until is not null`,
    owner,
  );
  return gone.map((each) => ({ owner: present(each), plan: '', isNeeded: true }));
}

/** One for each name: of several that had it, the first that is needed. */
async function readCandidates(sql: Sql, restore: string, request: RestoreRequest): Promise<Candidate[]> {
  const ofItems = await readOwnersOfItems(sql, restore, request);
  const all = [...ofItems, ...(await readNamedOwners(sql, request, ofItems.length > 0))];
  const byName = groupBy(all, ({ owner }) => ownerKey({ ...owner, uid: undefined }));
  return [...byName.values()].flatMap(
    (namesakes) => namesakes.find(({ isNeeded }) => isNeeded) ?? namesakes.slice(0, 1),
  );
}

function noBackupOf({ owner, plan }: Candidate, { isTooLarge }: OwnerState): UserError {
  const why = isTooLarge
    ? 'it was too large'
    : owner.uid === undefined || owner.name === undefined
      ? 'Gleaner never saw it'
      : 'its link lacked `backup: true` or the watcher a key when it was deleted, or the backup has expired';
  return new UserError(
    `there is no backup of ${describe(owner)}${plan && `, the owner in plan ${plan}`}: ${why}. Nothing was restored; create the owner yourself, and restore without --with-owner`,
  );
}

/** What an owner's item starts as. Undefined if it is not worth a line. */
function itemOf(candidate: Candidate, known: OwnerState): object | undefined {
  const { owner, plan, isNeeded } = candidate;
  const { isGone, isTaken, deletedIn, backup } = known;
  const item = { ...owner, plan, state: 'Pending' };
  if (!isNeeded) {
    const message = `it is another owner, and is not needed; to restore it too, add --owner ${owner.uid}`;
    return isGone && !isTaken && (backup ?? deletedIn) ? { ...item, state: 'Skipped', message } : undefined;
  }
  if (deletedIn) return { ...item, plan: deletedIn };
  // Only the cluster can say whether the name is free: an owner whose kind is no longer watched is on record as alive.
  if (backup) return { ...item, caveat: backup.mayBeStale ? staleBackupWarning(backup) : undefined };
  if (!isTaken) throw noBackupOf(candidate, known);
  const message = isGone ? 'it has no backup, but another object has its name' : 'it has not been deleted';
  return owner.uid === undefined ? undefined : { ...item, state: 'Exists', message };
}

/** The Namespaces and CRDs without which these owners cannot be created. */
async function containersOf(sql: Sql, owners: readonly OwnerRef[]): Promise<object[]> {
  const catalogues = await readCatalogues(sql, [...new Set(owners.map(({ cluster }) => cluster))]);
  return owners.flatMap(({ cluster, kind, namespace }) => {
    const catalogue = catalogues.get(cluster);
    const info = catalogue && kindNamed(catalogue, kind);
    return [
      { cluster, kind: NAMESPACE, name: namespace },
      { cluster, kind: CRD, name: info && crdNameOf(info) },
    ];
  });
}

/** Returns how many owners it added. It throws if one that is needed has no backup, so that the request changes nothing. */
export async function addOwners(sql: Sql, restore: string, request: RestoreRequest): Promise<number> {
  const candidates = await readCandidates(sql, restore, request);
  const owners = candidates.map(({ owner }) => owner);
  const states = await readOwnerStates(sql, owners);
  const items = json(states.flatMap((known, i) => itemOf(candidates[i]!, known) ?? []));
  const given = `jsonb_to_recordset($2::text::jsonb) as g(
    cluster text, kind text, namespace text, name text, uid text, plan text, state text, message text, caveat text)`;

  // An owner that Gleaner deleted comes back as any such object does, with what went along.
  await sql.rows(
    `insert into restore_items (restore_id, ${COPIED})
     ${ONE_FOR_EACH_NAME.select} $1::text, ${COPIED} from (
       select b.* from ${given} join backups b on b.plan_id = g.plan and b.target_uid = g.uid where g.state = 'Pending') b
     ${ONE_FOR_EACH_NAME.order} on conflict do nothing`,
    restore,
    items,
  );
  const added = await sql.count(
    `insert into restore_items (restore_id, ${COPIED}, is_owner, state, message, caveat, settled_at)
     select $1::text, plan, uid, uid, ${nameHash('g')}, cluster, kind, coalesce(namespace, ''), name, '{}', true, state, message,
       caveat, case when state <> 'Pending' then $3::timestamptz end
     from ${given} on conflict (restore_id, cluster, uid, name_hash) do update set is_owner = true`,
    restore,
    items,
    await sql.timestamp(),
  );
  const first = await sql.count(
    `update restore_items i set goes_first = true where restore_id = $1 and state = 'Pending' and (
       is_owner
       or (cluster, target_uid) in (select cluster, uid from restore_items where restore_id = $1 and is_owner)
       or (cluster, kind, name) in (select * from jsonb_to_recordset($2::text::jsonb) as c(cluster text, kind text, name text)))`,
    restore,
    json(await containersOf(sql, owners)),
  );
  if (first > 0)
    await sql.rows(
      `update restore_items set message = 'it waits for its owner to be restored'
       where restore_id = $1 and state = 'Pending' and not goes_first`,
      restore,
    );
  return added;
}

/**
 * Lets the rest go ahead once the owners are settled. If one has failed, the rest stays deleted, so that the same
 * command can do it all later, with the owner's new UID.
 */
export async function endWaitForOwners(sql: Sql, restore: string): Promise<void> {
  const [first] = await sql.rows<{ isPending: boolean; hasFailed: boolean }>(
    `select bool_or(state = 'Pending') as "isPending", bool_or(is_owner and state = 'Failed') as "hasFailed"
     from restore_items where restore_id = $1 and goes_first`,
    restore,
  );
  if (!first || first.isPending) return;
  const outcome = first.hasFailed
    ? [
        'Failed',
        'an owner could not be restored; fix that and restore again, or leave the owner out',
        await sql.timestamp(),
      ]
    : ['Pending', null, null];
  await sql.send(
    `update restore_items set state = $2, message = $3, settled_at = $4::timestamptz where restore_id = $1 and state = 'Pending'`,
    restore,
    ...outcome,
  );
  await sql.send('update restores set sent_at = null where id = $1', restore);
}
