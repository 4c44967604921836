import { digestOf } from '#contracts';
import type { Policy } from '#ownership';
import { unservedWarnings } from '#policy';
import { readCatalogues, readClusters } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';

const MOST_KEPT = 100;
/** By a digest of all that they follow from. Working them out reads the catalogue of every cluster. */
const kept = new Map<string, string[][]>();

/** For each policy, the kinds and clusters that it names and that do not exist. */
export async function readPolicyWarnings(sql: Sql, policies: readonly Policy[]): Promise<string[][]> {
  const clusters = [...(await readClusters(sql)).values()];
  const key = digestOf([
    sql.scope ?? null,
    policies.map(({ name, digest, implied }) => [name, digest, implied]),
    clusters.map(({ name, catalogueDigest, retired }) => [name, catalogueDigest, retired]),
  ]);
  let warnings = kept.get(key);
  if (!warnings) {
    const catalogues = await readCatalogues(sql);
    warnings = policies.map((policy) => unservedWarnings(policy, catalogues, sql.scope));
    if (kept.size >= MOST_KEPT) kept.clear();
    kept.set(key, warnings);
  }
  return warnings;
}
