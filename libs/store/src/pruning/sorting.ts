// Which deleted objects no policy ever linked. In doubt an object is kept, and `--keep-events` decides about it.
import { groupBy, iso } from '#contracts';
import { CRD, NAMESPACE, RESTORED_FROM, referencesOf, tiesOf } from '#ownership';
import { readCatalogues } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import { hashed, json, millis } from '../db/values.js';
import { ORPHANING, hashOf, names } from '../log/snapshot.js';
import { FACT_JSON, type FactJson, type StoredFact, fromJson } from '../objects/read.js';
import { readPolicies } from '../policies/policies.js';

/** A cluster with a longer queue counts as behind, without a look at what is in it. */
const LONG_QUEUE = 2000;

export interface Departed {
  readonly fact: StoredFact;
  readonly goneAt: number;
  /** What any of its versions referred to. */
  readonly targets: readonly string[];
  /** The keys by which a link could find it. */
  readonly keys: readonly string[];
}

export interface Sorted {
  readonly unlinked: readonly Departed[];
  /** It cannot be told yet. */
  readonly deferred: readonly Departed[];
}

const eventsOf = (o: string): string =>
  `events e where e.uid = ${o}.uid and e.cluster || '' = ${o}.cluster and e.kind || '' = ${o}.kind`;

const anyFinding = (condition: string): string =>
  `exists (select from findings f where ${condition} offset 0) or exists (select from past_findings f where ${condition} offset 0)`;

/** It had a finding, or was an owner in one, or released its dependents, or has events from before the upgrade ($2). */
const isLinked = (o: string): string => `(${o}.${ORPHANING} is true
  or ${anyFinding(`f.object_id = ${o}.id`)} or ${anyFinding(names(o))}
  or exists (select from ${eventsOf(o)} and (e.id + 0 <= $2::bigint or e.type not like 'object.%') offset 0))`;

const isRestored = (o: string): string =>
  `coalesce(${o}.snapshot #> '{metadata,annotations}' ? '${RESTORED_FROM}', false)`;

/** It used, held or was inside an object that a veto kept. */
const IS_IN_A_VETO = `exists (
  select from past_findings f
  where f.evidence ? 'veto' and jsonb_path_query_array(f.evidence, '$.veto.**.uid') @> jsonb_build_array(o.uid) offset 0)`;

const HAS_RECORDS = `(o.rejected_in is not null or o.snoozes is not null or ${isRestored('o')}
  or exists (select from intents where uid = o.uid offset 0)
  or exists (select from backups where uid = o.uid and uid <> target_uid offset 0)
  or exists (select from owner_backups where cluster = o.cluster and kind = o.kind and uid = o.uid offset 0)
  or o.uid = any(array(select coalesce(object ->> 'uid', '') from unsticks)))`;

/** `tree` and the vetoes follow ownerReferences through it. */
const IS_ABOVE_A_KEPT_ONE = `exists (
  with recursive below as (
    select o.id, o.uid, false as stays
    union
    select c.* from below b, lateral (
      select c.id, c.uid, c.gone_at is null or ${isLinked('c')} as stays from objects c
      where c.parents @> array[${hashOf('b.uid')}] and c.parents is not null and c.cluster || '' = o.cluster offset 0) c
  ) select from below where stays)`;

/** Expressions read Namespaces, deleted ones too, so one is needed for as long as anything that it held. */
const UNNAMED = `
  select ${FACT_JSON} as row, ${millis('o.gone_at')}::float8 as "goneAt",
    (select jsonb_agg(distinct target) from (
       select jsonb_path_query(e.data, '$.object.refersTo[*]') as target from ${eventsOf('o')} offset 0) each) as "refersTo",
    greatest(o.gone_at, o.lived_until) >= $3::timestamptz or exists (select from dirty where object_id = o.id offset 0)
      or exists (select from ${eventsOf('o')} and e.recorded_at >= $3::timestamptz offset 0) as "isEarly"
  from unnest($1::bigint[]) as given(id), lateral (select * from objects where id = given.id offset 0) o
  where case when o.gone_at is null or o.forgotten or o.kind in ('${NAMESPACE}', '${CRD}') then false
    else not (${isLinked('o')} or ${HAS_RECORDS} or ${IS_IN_A_VETO} or ${IS_ABOVE_A_KEPT_ONE}) end`;

const placeOf = ({ fact: { cluster, kind, object } }: Departed): string =>
  json([cluster, kind, object.metadata.namespace ?? '', object.metadata.name]);

const lastEndOf = (some: readonly Departed[]): string => iso(Math.max(...some.map(({ goneAt }) => goneAt)));

/**
 * A successor decides for its predecessor, so it cannot go first, whatever keeps that one. A restored owner is found by
 * way of its predecessors.
 */
async function sortByNamesakes(sql: Sql, all: readonly Departed[], upgradedAfter: number): Promise<Sorted> {
  const places = [...groupBy(all, placeOf)];
  if (places.length === 0) return { unlinked: [], deferred: [] };
  const anyNamesake = (isPredecessor: string): string => `exists (
    select from objects n
    where n.cluster = place ->> 0 and n.kind = place ->> 1 and n.namespace = place ->> 2 and left(n.name, 253) = left(place ->> 3, 253)
      and case when ${isRestored('n')} then true when n.gone_at <= q.until then n.id <> all($3::bigint[]) and ${isPredecessor} end
    offset 0)`;
  const rows = await sql.rows<{ i: number; isLinked: boolean }>(
    `select i, ${anyNamesake(isLinked('n'))} as "isLinked"
     from jsonb_to_recordset($1::text::jsonb) as q(i integer, place jsonb, until timestamptz) where ${anyNamesake('true')}`,
    json(places.map(([place, some], i) => ({ i, place: JSON.parse(place) as unknown, until: lastEndOf(some) }))),
    upgradedAfter,
    all.map(({ fact }) => fact.id),
  );
  const linked = new Map(rows.map(({ i, isLinked }) => [i, isLinked]));
  const where = (wanted: boolean | undefined): Departed[] =>
    places.flatMap(([, some], i) => (linked.get(i) === wanted ? some : []));
  // A predecessor that is not linked may yet go.
  return { unlinked: where(undefined), deferred: where(false) };
}

/**
 * By cluster, a time up to which all of its streams are recorded. It only rises, so a pruner that keeps it reads a
 * cluster's streams about once for each retention.
 */
export type HeardUntil = Map<string, number>;

async function catchUp(sql: Sql, heard: HeardUntil, clusters: readonly string[]): Promise<void> {
  if (clusters.length === 0) return;
  const rows = await sql.rows<{ name: string; time: Date | null }>(
    `select name, (select min(heard_at) from streams where cluster = name and phase <> 'stopped') as time from unnest($1::text[]) name`,
    clusters,
  );
  for (const { name, time } of rows) heard.set(name, time?.getTime() ?? (await sql.now()));
}

/** The clusters that may hold a dependent of these objects which is not recorded or not judged yet. */
async function readBehind(sql: Sql, owners: readonly Departed[], heard: HeardUntil): Promise<Set<string>> {
  if (owners.length === 0) return new Set();
  const clusters = [...groupBy(owners, ({ fact }) => fact.cluster)].map(([cluster, some]) => ({
    cluster,
    until: lastEndOf(some),
    id: Math.max(...some.map(({ fact }) => Number(fact.id))),
  }));
  const unheard = (): string[] =>
    clusters.flatMap(({ cluster, until }) => ((heard.get(cluster) ?? 0) < Date.parse(until) ? [cluster] : []));
  await catchUp(sql, heard, unheard());
  const rows = await sql.rows<{ cluster: string }>(
    `select cluster from jsonb_to_recordset($1::text::jsonb) as q(cluster text, until timestamptz, id bigint)
     where (select count(*) = ${LONG_QUEUE} or bool_or(o.lived_until is null and
             (o.id <= q.id or least(o.since, (o.snapshot #>> '{metadata,creationTimestamp}')::timestamptz) <= q.until))
           from (select object_id from dirty where cluster = q.cluster limit ${LONG_QUEUE}) d,
             lateral (select * from objects where id = d.object_id offset 0) o)`,
    json(clusters),
  );
  return new Set([...unheard(), ...rows.map(({ cluster }) => cluster)]);
}

async function readKeysRead(sql: Sql, keys: readonly string[]): Promise<Set<number>> {
  if (keys.length === 0) return new Set();
  const rows = await sql.rows<{ key: number }>(
    `select k.key::float8 as key from unnest($1::bigint[]) as k(key) where exists (select from reads where key = k.key offset 0)`,
    [...new Set(keys)].map(hashed),
  );
  return new Set(rows.map(({ key }) => key));
}

/** Sorts objects that were deleted before a time. Those that it leaves out are linked. */
export async function sortDeparted(
  sql: Sql,
  ids: readonly string[],
  time: string,
  upgradedAfter: number,
  heard: HeardUntil,
): Promise<Sorted> {
  type Row = { row: FactJson; goneAt: number; refersTo: string[] | null; isEarly: boolean };
  const rows = ids.length === 0 ? [] : await sql.rows<Row>(UNNAMED, ids, upgradedAfter, time);
  if (rows.length === 0) return { unlinked: [], deferred: [] };
  const { policies } = await readPolicies(sql);
  const catalogues = await readCatalogues(sql, [...new Set(rows.map(({ row }) => fromJson(row).cluster))]);
  const free = rows.flatMap(({ row, goneAt, refersTo, isEarly }) => {
    const fact = fromJson(row);
    const [targets, catalogue] = [referencesOf({ ...fact.object, refersTo }), catalogues.get(fact.cluster)];
    const ties = catalogue && tiesOf(fact, targets, policies, catalogue);
    return ties && !ties.isKept ? [{ fact, goneAt, targets, isEarly, keys: ties.keys }] : [];
  });

  // In this order: a judgement that leaves the queue has by then noted what it read.
  const mayOwn = free.filter(({ keys }) => keys.length > 0);
  const behind = await readBehind(sql, mayOwn, heard);
  const read = await readKeysRead(
    sql,
    mayOwn.flatMap(({ keys }) => keys),
  );
  const [unlinked, deferred]: [Departed[], Departed[]] = [[], []];
  for (const each of free) {
    if (read.size > 0 && each.keys.some((key) => read.has(hashed(key)))) continue;
    (each.isEarly || (each.keys.length > 0 && behind.has(each.fact.cluster)) ? deferred : unlinked).push(each);
  }
  const rest = await sortByNamesakes(sql, unlinked, upgradedAfter);
  return { unlinked: rest.unlinked, deferred: [...deferred, ...rest.deferred] };
}
