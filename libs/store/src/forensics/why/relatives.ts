import type { Catalogue, ObjectRef } from '#contracts';
import type { Life } from '#forensics';
import { CRD, NAMESPACE, crdNameOf, kindNamed, mayBeCustom } from '#ownership';
import type { Sql } from '../../db/database.js';
import { json } from '../../db/values.js';
import { withDeleters } from './deleters.js';
import { type BareLife, keyOf, plainRef, readBareLives } from './lives.js';

const MOST_PARENTS_READ = 10;

export type StoredLife = Life & { readonly id?: string };

interface Wanted {
  readonly i: number;
  readonly cluster: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly uid?: string;
  readonly born?: string;
  readonly id?: string;
}

async function find(sql: Sql, wanted: readonly Wanted[], rest: string): Promise<(ObjectRef & { i: number })[]> {
  if (wanted.length === 0) return [];
  return sql.rows(
    `select q.i, o.* from jsonb_to_recordset($1::text::jsonb)
       as q(i integer, cluster text, kind text, namespace text, name text, uid text, born timestamptz, id bigint),
     lateral (select cluster, kind, namespace, name, uid from objects o where ${rest} limit 1) o`,
    json(wanted),
  );
}

const BY_PLACE = `o.cluster = q.cluster and o.kind = q.kind and o.namespace = coalesce(q.namespace, '')
  and left(o.name, 253) = left(q.name, 253) and o.name = q.name`;

/** The Namespace and the CRD that it was made in. */
function containersWanted({ object, version }: BareLife, i: number, catalogue?: Catalogue): Wanted[] {
  const { cluster, kind, namespace } = object;
  const born = version?.object.metadata.creationTimestamp;
  const info = catalogue && mayBeCustom(kind) ? kindNamed(catalogue, kind) : undefined;
  if (born === undefined) return [];
  return [
    ...(namespace === undefined ? [] : [{ i, cluster, kind: NAMESPACE, name: namespace, born }]),
    ...(info ? [{ i, cluster, kind: CRD, name: crdNameOf(info), born }] : []),
  ];
}

async function readWithRelatives(
  sql: Sql,
  objects: readonly ObjectRef[],
  catalogues: ReadonlyMap<string, Catalogue>,
  at?: number,
): Promise<StoredLife[]> {
  const lives = await readBareLives(sql, objects, at);
  const containers = [
    ...lives.flatMap(({ backedUpWith }, i) => backedUpWith.map((container) => ({ ...container, i }))),
    ...(await find(
      sql,
      lives.flatMap((life, i) => containersWanted(life, i, catalogues.get(life.object.cluster))),
      `${BY_PLACE} and (o.snapshot #>> '{metadata,creationTimestamp}')::timestamptz <= q.born order by o.id + 0 desc`,
    )),
  ];
  const parents = await find(
    sql,
    lives.flatMap(({ object: { cluster }, version }, i) =>
      (version?.object.metadata.ownerReferences ?? [])
        .slice(0, MOST_PARENTS_READ)
        .map(({ uid }) => ({ i, cluster, uid })),
    ),
    `o.uid = q.uid and o.cluster || '' = q.cluster`,
  );

  const distinct = new Map([...containers, ...parents].map((each) => [keyOf(each), each]));
  const relatives = new Map<string, StoredLife>();
  for (const life of await readBareLives(sql, [...distinct.values()], at))
    relatives.set(keyOf(life.object), { ...life, containers: [], parents: [] });
  const among = (found: typeof parents, i: number): Life[] => [
    ...new Set(found.flatMap((each) => (each.i === i && relatives.get(keyOf(each))) || [])),
  ];
  return lives.map((life, i) => ({ ...life, containers: among(containers, i), parents: among(parents, i) }));
}

/**
 * Each object's life as of a time, with those of its containers and its native parents, and who deleted it. A caller may
 * know that of the objects in their scope and of those objects' owners, and a hidden container must not look unseen.
 */
export async function readLives(
  sql: Sql,
  objects: readonly ObjectRef[],
  catalogues: ReadonlyMap<string, Catalogue>,
  at?: number,
): Promise<readonly StoredLife[]> {
  const read = (some: readonly ObjectRef[]): Promise<StoredLife[]> =>
    readWithRelatives(sql.unscoped, some, catalogues, at);
  return withDeleters(sql, await read(objects), read, at);
}

/** For each dead object, the next that had its name, if that had been seen by the time. */
export async function readSuccessors(
  { unscoped: sql }: Sql,
  lives: readonly StoredLife[],
  at?: number,
): Promise<Map<Life | undefined, ObjectRef>> {
  const found = await find(
    sql,
    lives.flatMap(({ object, id, gone }, i) => (gone ? [{ ...object, id, i }] : [])),
    `${BY_PLACE} and o.id + 0 > q.id order by o.id + 0`,
  );
  const seen = await readBareLives(sql, found, at);
  return new Map(found.flatMap((each, n) => (seen[n]?.version ? [[lives[each.i], plainRef(each)] as const] : [])));
}

/** The UIDs of those that are gone, have a backup as an owner, and whose names are free now. */
export async function readRestorableOwners(
  { unscoped: sql }: Sql,
  lives: readonly (Life | undefined)[],
): Promise<string[]> {
  const gone = lives.flatMap((life) => (life?.gone ? [life.object] : []));
  if (gone.length === 0) return [];
  const rows = await sql.rows<{ uid: string }>(
    `select q.uid from jsonb_to_recordset($1::text::jsonb) as q(cluster text, kind text, namespace text, name text, uid text)
     where case when exists (
         select from owner_backups where cluster = q.cluster and kind = q.kind and uid = q.uid and sealed is not null offset 0)
       then not exists (select from objects o where ${BY_PLACE} and o.lived_until is null offset 0) end`,
    json(gone),
  );
  return rows.map(({ uid }) => uid);
}
