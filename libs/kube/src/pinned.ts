import type { Cluster } from './cluster.js';

/** The same cluster, whose calls about objects fail unless they would reach the one with this fingerprint. */
export const pinned = (cluster: Cluster, fingerprint: string): Cluster => ({
  name: cluster.name,
  server: cluster.server,
  defaultNamespace: cluster.defaultNamespace,
  discover: () => cluster.discover({ fingerprint }),
  fingerprint: () => cluster.fingerprint(),
  list: (kind, options) => cluster.list(kind, { ...options, fingerprint }),
  watch: (kind, version, options) => cluster.watch(kind, version, { ...options, fingerprint }),
  get: (kind, namespace, name, options) => cluster.get(kind, namespace, name, { ...options, fingerprint }),
  delete: (kind, namespace, name, preconditions, options) =>
    cluster.delete(kind, namespace, name, preconditions, { ...options, fingerprint }),
  patch: (kind, namespace, name, patch, subresource) =>
    cluster.patch(kind, namespace, name, patch, subresource, { fingerprint }),
  create: (kind, object, options) => cluster.create(kind, object, { ...options, fingerprint }),
  close: () => cluster.close(),
});
