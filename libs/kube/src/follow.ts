import type { Log } from '#runtime';
import type { Clusters } from './cluster.js';
import { type ClusterFlags, loadClusters } from './load.js';

export const followClusters = (flags: ClusterFlags, _log: Log, _signal: AbortSignal): Promise<Clusters> =>
  loadClusters(flags);
