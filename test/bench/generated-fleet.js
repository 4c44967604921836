// Clusters that exist only as their watcher's messages. Each object follows from its number, so none is kept.
import { hash } from 'node:crypto';
import { KafkaBus } from '#bus';
import { TOPICS, digestOf, message } from '#contracts';
import { TEAM } from '../support/fixtures.js';

export const MAPS_A_TEAM = 50;
const MAPS_A_NAMESPACE = 200;
const PAGE = 500;
const HEARTBEAT_MS = 5000;
const BORN = '2020-01-01T00:00:00Z';

export const uidOf = (...parts) => hash('md5', parts.join()).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

/** Spreads the numbers 0, 1, 2… evenly below `count`, far apart and the same in each run. */
export const scattered = (n, count) => Math.floor(((n * 0.6180339887498949) % 1) * count);

const snapshot = (cluster, apiVersion, kind, name, more) => ({
  apiVersion,
  kind,
  metadata: { name, uid: uidOf(cluster, name), creationTimestamp: BORN, labels: {}, annotations: {}, ...more },
});
export const teamOf = (cluster, n) => snapshot(cluster, 'example.com/v1', 'Team', `team-${n}`);
const namespaceOf = (cluster, n) => snapshot(cluster, 'v1', 'Namespace', `shop-${n}`);

/** A ConfigMap with Helm's marks, which names its Team in the label `team`. */
export function mapOf(cluster, n, version) {
  const [team, namespace] = [`team-${Math.floor(n / MAPS_A_TEAM)}`, `shop-${Math.floor(n / MAPS_A_NAMESPACE)}`];
  return snapshot(cluster, 'v1', 'ConfigMap', `settings-${n}`, {
    namespace,
    labels: {
      team,
      'app.kubernetes.io/name': 'storefront',
      'app.kubernetes.io/instance': team,
      'app.kubernetes.io/managed-by': 'Helm',
      ...(version && { version }),
    },
    annotations: { 'meta.helm.sh/release-name': team, 'meta.helm.sh/release-namespace': namespace },
  });
}

export const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, i) => from + i);

export class GeneratedCluster {
  /** How many of each were ever made. */
  made = { ConfigMap: 0, [TEAM]: 0, Namespace: 0 };
  deleted = new Set();
  versions = new Map();
  numbers = new Map();
  turns = 0;

  /** `model` has the `fingerprint`, `catalogue` and `streams` of a real cluster, and the policies' `revision`. */
  constructor(name, model) {
    Object.assign(this, { name, model });
  }

  get liveMaps() {
    return this.made.ConfigMap - this.deleted.size;
  }

  say = (type, data) =>
    message(`dev.gleaner.${type}`, Date.now(), { cluster: this.name, watcher: 'generated', ...data });

  tell(kind, type, data) {
    const number = this.numbers.get(kind) ?? 0;
    this.numbers.set(kind, number + 1);
    return this.say(type, { kind, epoch: uidOf(this.name, kind), number, ...data });
  }

  greeting() {
    const { fingerprint, catalogue } = this.model;
    return this.say('cluster.catalogue', { fingerprint, catalogue });
  }

  /** The objects of a kind that the cluster lacks in order to hold this many ConfigMaps. */
  more(kind, maps) {
    const [make, each] =
      { ConfigMap: [mapOf, 1], [TEAM]: [teamOf, MAPS_A_TEAM], Namespace: [namespaceOf, MAPS_A_NAMESPACE] }[kind] ?? [];
    if (!make) return [];
    const numbers = range(this.made[kind], Math.ceil(maps / each));
    this.made[kind] += numbers.length;
    return numbers.map((n) => make(this.name, n));
  }

  list({ kind, paths }, maps) {
    const objects = this.more(kind, maps);
    const pages = range(0, Math.ceil(objects.length / PAGE)).map((n) => objects.slice(n * PAGE, (n + 1) * PAGE));
    return [
      this.tell(kind, 'list.started', { fingerprint: this.model.fingerprint, paths }),
      ...pages.map((page) => this.tell(kind, 'list.page', { objects: page })),
      this.tell(kind, 'list.finished', { count: objects.length, paths }),
    ];
  }

  create = (kind, maps) => this.more(kind, maps).map((object) => this.tell(kind, 'object.created', { object }));

  /** The number of a live ConfigMap, another at each call. Those of the first Team are left alone. */
  pick() {
    for (;;) {
      const n = MAPS_A_TEAM + scattered(++this.turns, this.made.ConfigMap - MAPS_A_TEAM);
      if (!this.deleted.has(n)) return n;
    }
  }

  relabel(n = this.pick()) {
    const labelling = ({ metadata: { labels, annotations } }) => ({ labels, annotations });
    const before = labelling(mapOf(this.name, n, this.versions.get(n)));
    this.versions.set(n, String(Number(this.versions.get(n) ?? 0) + 1));
    const object = mapOf(this.name, n, this.versions.get(n));
    return this.tell('ConfigMap', 'object.relabeled', { object, before, after: labelling(object) });
  }

  remove(n = this.pick()) {
    this.deleted.add(n);
    return this.tell('ConfigMap', 'object.deleted', { object: mapOf(this.name, n, this.versions.get(n)) });
  }
}

const nothing = () => {};

/** Publishes as a watcher does. */
export function openPublisher(address) {
  const log = { debug: nothing, info: nothing, warn: nothing, error: nothing };
  const bus = new KafkaBus({ brokers: [address], clientId: 'bench', log, group: { id: 'bench', commit: false } });
  let beating;
  const publish = (messages) => bus.publish(TOPICS.events, messages);
  return {
    publish,
    /** Without heartbeats, a cluster counts as blind. */
    async keepAlive(clusters) {
      const { revision: policies, catalogue } = clusters[0].model;
      const data = { policies, catalogue: digestOf(catalogue) };
      const beat = () =>
        bus.publish(
          TOPICS.heartbeats,
          clusters.map((cluster) => cluster.say('cluster.heartbeat', data)),
        );
      await beat();
      beating = setInterval(() => beat().catch(nothing), HEARTBEAT_MS);
    },
    close() {
      clearInterval(beating);
      return bus.close();
    },
  };
}
