import { type Catalogue, digestOf } from '#contracts';
import type { Sql } from '../db/database.js';
import { ClusterRow } from '../db/entities.js';
import { storable } from '../db/values.js';

export const CLUSTER_COLUMNS = `name, fingerprint, offered_fingerprint as "offeredFingerprint", retired,
  accepted_at as "acceptedAt", catalogue_digest as "catalogueDigest", published_digest as "publishedDigest"`;

export async function readClusters(sql: Sql, names?: readonly string[]): Promise<Map<string, ClusterRow>> {
  // Not through the entity: every batch asks this, and building its query took longer than running it.
  const rows = await sql.rows<ClusterRow>(
    `select ${CLUSTER_COLUMNS} from clusters ${names ? 'where name = any($1::text[])' : ''} order by name`,
    ...(names ? [names] : []),
  );
  return new Map(rows.map((row) => [row.name, row]));
}

/** Adds the clusters that are new. The first fingerprint seen under a name is the one that counts. */
export async function meetClusters(
  sql: Sql,
  seen: ReadonlyMap<string, string | undefined>,
  read?: Map<string, ClusterRow>,
): Promise<Map<string, ClusterRow>> {
  const names = [...seen.keys()].sort();
  const known = read ?? (await readClusters(sql, names));
  const fresh = names.filter((name) => !known.has(name) || (!known.get(name)?.fingerprint && seen.get(name)));
  for (const name of fresh)
    await sql.rows(
      `insert into clusters (name, fingerprint) values ($1, $2)
       on conflict (name) do update set fingerprint = coalesce(clusters.fingerprint, excluded.fingerprint)`,
      name,
      seen.get(name) ?? null,
    );
  return fresh.length > 0 ? readClusters(sql, names) : known;
}

export async function writeCatalogue(sql: Sql, name: string, merged: Catalogue, published: Catalogue): Promise<void> {
  const digests = { catalogueDigest: digestOf(merged), publishedDigest: digestOf(published) };
  await sql.manager.update(ClusterRow, { name }, { catalogue: storable(merged), ...digests });
}

export async function offerFingerprint(sql: Sql, name: string, offeredFingerprint: string | null): Promise<void> {
  await sql.manager.update(ClusterRow, { name }, { offeredFingerprint });
}

/** Stores which policies cover each kind, and returns what was stored before. */
export async function swapScope(
  sql: Sql,
  name: string,
  scope: Record<string, string>,
): Promise<Record<string, string>> {
  const before = await sql.manager.findOne(ClusterRow, { where: { name }, select: { name: true, scope: true } });
  if (digestOf(before?.scope) !== digestOf(scope)) await sql.manager.update(ClusterRow, { name }, { scope });
  return before?.scope ?? {};
}

/** Each cluster of a large fleet may have its own. */
const MOST_CATALOGUES_KEPT = 4096;
/** By digest. Equal catalogues are one object, so what the core derives from one is kept too. */
const catalogues = new Map<string, Catalogue>();
/** By their JSON. Catalogues mostly have the same kinds, and sharing those keeps each one small. */
const sharedKinds = new Map<string, Catalogue['kinds'][number]>();

function keepCatalogue(digest: string, catalogue: Catalogue): Catalogue {
  if (catalogues.size >= MOST_CATALOGUES_KEPT) for (const kept of [catalogues, sharedKinds]) kept.clear();
  const kinds = catalogue.kinds.map((info) => {
    const text = JSON.stringify(info);
    if (!sharedKinds.has(text)) sharedKinds.set(text, info);
    return sharedKinds.get(text) ?? info;
  });
  const kept = { ...catalogue, kinds };
  catalogues.set(digest, kept);
  return kept;
}

export async function readCatalogue(
  sql: Sql,
  { name, catalogueDigest, retired }: ClusterRow,
): Promise<Catalogue | undefined> {
  if (catalogueDigest === null) return retired ? { kinds: [], staleGroups: [] } : undefined;
  const cached = catalogues.get(catalogueDigest);
  if (cached) return cached;
  const select = { name: true, catalogue: true, catalogueDigest: true };
  const row = await sql.manager.findOne(ClusterRow, { where: { name }, select });
  if (!row?.catalogue || !row.catalogueDigest) return undefined;
  return keepCatalogue(row.catalogueDigest, row.catalogue);
}

/** By cluster, for those that have one. Without names: all. */
export async function readCatalogues(sql: Sql, names?: readonly string[]): Promise<Map<string, Catalogue>> {
  const found = new Map<string, Catalogue>();
  for (const row of names?.length === 0 ? [] : (await readClusters(sql, names)).values()) {
    const catalogue = await readCatalogue(sql, row);
    if (catalogue) found.set(row.name, catalogue);
  }
  return found;
}
