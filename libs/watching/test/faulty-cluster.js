import { EventEmitter, on, once } from 'node:events';
import { kindInfo } from '../../../test/support/kube.js';

export const object = (name, metadata, rest) => ({ metadata: { name, uid: name, ...metadata }, ...rest });

/** Never resolves, and rejects when the signal aborts. */
export const hang = (signal) => once(new EventEmitter(), 'never', { signal });

/** A cluster whose every answer a test decides, for the faults and timings that a real one cannot be made to show. */
export function faultyCluster(name = 'main', kinds = ['Aa']) {
  const feed = new EventEmitter().setMaxListeners(0);
  const cluster = {
    name,
    catalogue: { kinds: kinds.map((kind) => kindInfo(kind, `${kind.toLowerCase()}s`)), staleGroups: [] },
    uid: 'first',
    objects: [object('a')],
    lists: 0,
    /** What a list of one object gives as the present version, or the error that it throws. */
    version: '1000',
    versionChecks: 0,
    watches: [],
    /** Gives the open watch of a kind events, an error to throw, or nothing for a clean end. */
    send: (next, kind = 'Aa') => feed.emit(kind, next),
    watching: (kind = 'Aa') => feed.listenerCount(kind) > 0,
    async *pages() {
      yield cluster.objects;
    },
    discover: async () => cluster.catalogue,
    fingerprint: async () => cluster.uid,
    async *list(kind, { signal, pageSize }) {
      if (pageSize === 1) {
        cluster.versionChecks++;
        if (cluster.version instanceof Error) throw cluster.version;
        yield { items: cluster.objects.slice(0, 1), resourceVersion: cluster.version };
        throw new Error('one page tells the version');
      }
      cluster.lists++;
      for await (const items of cluster.pages(signal, kind)) yield { items, resourceVersion: '1' };
    },
    async *watch({ kind }, version, { signal }) {
      cluster.watches.push(version);
      for await (const [next] of on(feed, kind, { signal })) {
        if (next === undefined) return;
        if (!Array.isArray(next)) throw next;
        yield next;
      }
    },
    close() {},
  };
  return cluster;
}
