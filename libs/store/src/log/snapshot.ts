// The snapshot at a time is those earlier events that are needed to work out the state at that time, and every verdict since.
// Pruning keeps just those, and an export begins with them.
import { CRD, NAMESPACE, RESTORED_FROM } from '#ownership';
import { type Conditions, kindsSpelled } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';
import { readPolicies } from '../policies/policies.js';

/** The deleted owners that may have released objects. Without them, those objects could become orphans or strays. */
export interface Releasers {
  /** The kinds, in lower case, of the links with `retainIf`. */
  readonly kinds: readonly string[];
  /** By stream, when the last one went. */
  readonly lastGone: Readonly<Record<string, Date>>;
}

export const ORPHANING = `deletion ->> 'orphaning' = 'true'`;

export async function readReleasers(sql: Sql): Promise<Releasers> {
  const kinds: string[] = [];
  for (const link of (await readPolicies(sql)).policies.flatMap(({ owners }) => owners))
    if (link.retainIf) kinds.push(...((await kindsSpelled(sql, link.kind)) ?? []));
  const rows = await sql.rows<{ key: string; last: Date }>(
    `select cluster || '/' || kind as key, max(gone_at) as last from (
       select cluster, kind, gone_at from objects where orphaned_at is not null
       union all
       select o.* from streams s, lateral (select cluster, kind, gone_at from objects where cluster = s.cluster and kind = s.kind offset 0) o
       where lower(s.kind) = any($1::text[])
     ) releasers where gone_at is not null group by 1`,
    kinds,
  );
  return { kinds, lastGone: Object.fromEntries(rows.map(({ key, last }) => [key, last])) };
}

/** `hashed` in SQL. */
export const hashOf = (text: string): string =>
  `('x' || left(encode(sha256(convert_to(${text}, 'UTF8')), 'hex'), 13))::bit(52)::bigint`;

/** Whether the finding `f` names the object as an owner. This is `ownerHash` in SQL. */
export const names = (o: string): string =>
  `f.owner_keys @> array[${hashOf(`'[' || to_json(${o}.cluster) || ',' || to_json(${o}.uid) || ']'`)}]`;

/** Conditions on an object `o` and its event `e`, for one statement. Each binds its own parameters. */
export class Snapshot {
  constructor(
    private readonly where: Conditions,
    private readonly at: string,
    private readonly releasers: Releasers,
  ) {}

  get time(): string {
    return `${this.where.bind(this.at)}::timestamptz`;
  }

  /**
   * Nothing of the object is needed. A successor decides for its predecessor, so it cannot go first. And a link to the old
   * UID of a restored owner finds that owner only by way of its predecessors.
   */
  get forgets(): string {
    return `(o.gone_at < ${this.time} and ${this.matters('o')} is not true
      and not exists (select from events where uid = o.uid and recorded_at >= ${this.time} offset 0)
      and not exists (
        select from plans p where p.state = 'Running'
        and exists (select from plan_items where plan_id = p.id and object_id = o.id offset 0))
      and not exists (
        select from objects other
        where other.cluster = o.cluster and other.kind = o.kind and other.namespace = o.namespace
          and left(other.name, 253) = left(o.name, 253)
          and (other.gone_at <= o.gone_at or other.snapshot #> '{metadata,annotations}' ? '${RESTORED_FROM}')
          and ${this.matters('other')} offset 0))`;
  }

  /** The object's last version before the time is enough. Witnessing reads earlier ones, once a link is lost or released. */
  get compacts(): string {
    const troubled = `(f.verdict <> 'Owned' or cardinality(f.owner_keys) > 1)`;
    // When a lifetime was set or changed is read from them too.
    const changedLifetime = `f.evidence #> '{lifetime,changedAt}' is not null`;
    const mayBeReleased = `exists (
      select from unnest(f.basis) stream
      where ((select ${this.where.bind(json(this.releasers.lastGone))}::text::jsonb) ->> stream)::timestamptz
        >= coalesce((o.snapshot #>> '{metadata,creationTimestamp}')::timestamptz, '-infinity'))`;
    return `(o.revised and o.deletion is null and o.kind <> '${NAMESPACE}'
      and not ${this.anyFinding(`f.object_id = o.id and (${troubled} or ${changedLifetime} or ${mayBeReleased})`)}
      and not ${this.anyFinding(`${names('o')} and ${troubled}`)})`;
  }

  /** A later version was recorded before the time, or the event is no version at all. */
  get overtaken(): string {
    return `(e.type not like 'object.%' or exists (
      select from events later
      where later.uid = e.uid and later.id > e.id and later.cluster = e.cluster and later.kind = e.kind
        and later.type like 'object.%' and greatest(later.time, later.recorded_at) < ${this.time} offset 0))`;
  }

  /** A verdict may rest on the deleted object. */
  private matters(o: string): string {
    return `(${o}.kind = '${CRD}' or ${o}.${ORPHANING} or lower(${o}.kind) = any(${this.where.bind(this.releasers.kinds)}::text[])
      or ${this.anyFinding(names(o))})`;
  }

  /** The interval keeps it off the index on `until`, by which it would read all past findings for each object. */
  private anyFinding(condition: string): string {
    return `(exists (select from findings f where ${condition} offset 0)
      or exists (select from past_findings f where ${condition} and f.until + interval '0' >= ${this.time} offset 0))`;
  }
}

export const DECISIONS = `(type in ('cluster.accepted', 'cluster.retired') or data ? 'uids')`;

/** The ids of the events about no object that still hold at a time: the last of each type, and people's decisions. */
export const standingEvents = (time: string): string => `(
  select max(id) from events where uid is null and time < ${time} group by type, cluster, kind
  union all
  select id from events where uid is null and ${DECISIONS})`;
