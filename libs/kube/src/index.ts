export { type Cluster, Clusters, type ListOptions, type Page, type WatchEvent } from './cluster.js';
export { KubeError, NamespaceMissing, WatchCut } from './errors.js';
export { followClusters } from './follow.js';
export { type ClusterFlags, loadClusters } from './load.js';
export { pinned } from './pinned.js';
