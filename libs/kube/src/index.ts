export * from './cluster.js';
export { KubeError, WatchCut } from './errors.js';
export { type ClusterFlags, loadClusters } from './load.js';
export * from './follow.js';
