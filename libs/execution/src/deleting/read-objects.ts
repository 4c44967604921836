import { isDeepStrictEqual } from 'node:util';
import { type Blind, isBlind, kindNamed } from '#ownership';
import type { LiveSource, ReachedCluster } from '../live-source.js';
import { type BatchItem, type ReadItem, readItem } from './batch-items.js';
import { FEWEST_LISTED, readInBulk } from './bulk-read.js';
import type { Result } from './ledger.js';

export interface ReadObjects {
  readonly reached: ReachedCluster;
  /** For each item: its object, or why it will not be deleted. */
  readonly looked: readonly (ReadItem | Result)[];
}

/**
 * Reads a batch's objects, and checks the fingerprint: if another cluster answered under the name, every object would look
 * deleted. A few objects are read during that check, and count only if it passes and their kinds are still served alike.
 */
export async function readObjects(
  source: LiveSource,
  cluster: string,
  items: readonly BatchItem[],
  previous: readonly BatchItem[],
): Promise<ReadObjects | Blind> {
  const read = async (from: ReachedCluster): Promise<ReadObjects['looked']> => {
    const listed = await readInBulk(from, items, previous);
    return Promise.all(items.map((item) => readItem(from, item, listed)));
  };
  const presumed = items.length < FEWEST_LISTED ? await source.presume(cluster) : undefined;
  const [early, reached] = await Promise.all([presumed && read(presumed), source.reach(cluster)]);
  if (isBlind(reached)) return reached;
  const isAlike = ({ fact: { kind } }: BatchItem): boolean =>
    isDeepStrictEqual(presumed && kindNamed(presumed.catalogue, kind), kindNamed(reached.catalogue, kind));
  return { reached, looked: early && items.every(isAlike) ? early : await read(reached) };
}
