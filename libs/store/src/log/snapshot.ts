// The snapshot at a time is the earlier events from which the state then, and every verdict since, still follows.
// Pruning keeps just those, and an export begins with them. Each function gives SQL for the time `t`.
import { CRD, NAMESPACE } from '#ownership';

/** `ownerHash` of the object. */
const hashOf = (o: string): string =>
  `('x' || left(encode(sha256(convert_to('[' || to_json(${o}.cluster) || ',' || to_json(${o}.uid) || ']', 'UTF8')), 'hex'), 13))::bit(52)::bigint`;

const anyFinding = (condition: string, t: string): string => `(
  exists (select from findings f where ${condition} offset 0) or
  exists (select from past_findings f where ${condition} and f.until >= ${t} offset 0))`;

const names = (o: string): string => `f.owner_keys @> array[${hashOf(o)}]`;

/** Whether a verdict may rest on a dead object. An owner that released its objects stays, or they would become strays. */
const matters = (o: string, t: string): string => `(
  ${o}.kind = '${CRD}' or ${o}.deletion ->> 'orphaning' = 'true' or ${anyFinding(names(o), t)})`;

/** Whether nothing of the object `o` is needed. A successor decides for its predecessor, so it cannot go first. */
export const isForgettable = (t: string): string => `(
  o.gone_at < ${t} and ${matters('o', t)} is not true
  and not exists (select from events where uid = o.uid and recorded_at >= ${t} offset 0)
  and not exists (
    select from plans p where p.state = 'Running'
    and exists (select from plan_items where plan_id = p.id and object_id = o.id offset 0))
  and not exists (
    select from objects older
    where older.cluster = o.cluster and older.kind = o.kind and older.namespace = o.namespace
      and left(older.name, 253) = left(o.name, 253) and older.gone_at <= o.gone_at and ${matters('older', t)} offset 0))`;

/** Whether the last version of `o` before the time is enough. Witnessing reads earlier ones, once an owner is lost. */
export const isCompactable = (t: string): string => `(
  o.revised and o.deletion is null and o.kind <> '${NAMESPACE}'
  and not ${anyFinding(`f.object_id = o.id and (f.verdict <> 'Owned' or cardinality(f.owner_keys) > 1)`, t)}
  and not ${anyFinding(`${names('o')} and f.reason in ('Dropped', 'Released')`, t)})`;

/** Whether a later version of the object was recorded before the time, or the event `e` is no version at all. */
export const isOvertaken = (t: string): string => `(e.type not like 'object.%' or exists (
  select from events later
  where later.uid = e.uid and later.id > e.id and later.cluster = e.cluster and later.kind = e.kind
    and later.type like 'object.%' and later.time < ${t} and later.recorded_at < ${t} offset 0))`;

export const DECISIONS = `(type in ('cluster.accepted', 'cluster.retired') or data ? 'uids')`;

/** The events about no object that still hold at the time: the last of each type, and people's decisions. */
export const standingEvents = (t: string): string => `(
  select max(id) from events where uid is null and time < ${t} group by type, cluster, kind
  union all
  select id from events where uid is null and ${DECISIONS})`;
