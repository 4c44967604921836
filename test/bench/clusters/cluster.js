// A cluster without a server, behind the `Cluster` interface. Each object follows from its number, so none is kept.
import { TEAM } from '../../support/fixtures.js';
import { Random } from '../../support/random.js';
import { uidOf } from '../generated-fleet.js';

export const MAPS_A_TEAM = 5;
export const WIDGETS = 'widgets.example.com';
const NAMESPACES = 10;
const PAGE = 2000;
/** As an API server and Gleaner's own client time them. */
const [BOOKMARK_MS, WATCH_MS] = [60_000, [60_000, 90_000]];
/** A watch follows its list at once, so it needs only the last few events. */
const KEPT_EVENTS = 50;

/** How many of each kind make up `objects`. Half are ConfigMaps with an owner, and no policy links the rest. */
export function censusOf(objects, catalogue) {
  const teams = Math.max(4, Math.round(objects / 2 / MAPS_A_TEAM));
  const census = { [TEAM]: teams, ConfigMap: teams * MAPS_A_TEAM };
  census.Pod = Math.ceil(objects * 0.15);
  census.Secret = Math.ceil(objects * 0.1);
  const widgets = catalogue.kinds.filter(({ kind }, i) => kind.endsWith(WIDGETS) && i % 2 === 0);
  const left = objects - Object.values(census).reduce((a, b) => a + b);
  for (let n = 0; n < left; n++) {
    const { kind } = widgets[n % widgets.length];
    census[kind] = (census[kind] ?? 0) + 1;
  }
  return census;
}

/** The objects of one kind: those with numbers from `first` up to `next`, without the `gone`. */
class Collection {
  first = 0;
  gone = new Set();
  versions = new Map();
  events = [];
  watches = new Set();

  constructor(cluster, info, next) {
    Object.assign(this, { cluster, info, next });
  }

  get size() {
    return this.next - this.first - this.gone.size;
  }

  has = (n) => n >= this.first && n < this.next && !this.gone.has(n);
  numbers = () => Array.from({ length: this.next - this.first }, (_, i) => this.first + i).filter(this.has);
  numberOf = (name) => [Number(name.slice(this.info.singular.length + 1))].find((n) => this.nameOf(n) === name);
  nameOf = (n) => `${this.info.singular}-${n}`;
  appOf = (n) => (this.info.kind === 'ConfigMap' ? Math.floor(n / MAPS_A_TEAM) : n);
  namespaceOf = (n) => (this.info.namespaced ? `namespace-${this.appOf(n) % NAMESPACES}` : undefined);

  /** With the marks that Helm leaves. */
  object(n) {
    const [[kind, ...group], { version }] = [this.info.kind.split('.'), this.info];
    const [name, namespace, app] = [this.nameOf(n), this.namespaceOf(n), `app-${this.appOf(n)}`];
    const resourceVersion = String(this.versions.get(n) ?? 1);
    const labels = {
      'app.kubernetes.io/name': 'storefront',
      'app.kubernetes.io/instance': app,
      'app.kubernetes.io/managed-by': 'Helm',
      'app.kubernetes.io/version': resourceVersion,
      ...(kind === 'ConfigMap' && { team: `team-${this.appOf(n)}` }),
    };
    const metadata = {
      name,
      ...(namespace && { namespace }),
      uid: uidOf(this.cluster.name, name),
      resourceVersion,
      creationTimestamp: '2020-01-01T00:00:00Z',
      labels,
      annotations: { 'meta.helm.sh/release-name': app, 'meta.helm.sh/release-namespace': namespace ?? 'default' },
    };
    return { apiVersion: group.length > 0 ? `${group.join('.')}/${version}` : version, kind, metadata };
  }

  create = () => this.#tell('ADDED', this.next++);
  relabel = (n) => this.#tell('MODIFIED', n);

  remove(n) {
    this.#tell('DELETED', n);
    this.versions.delete(n);
    for (this.gone.add(n); this.gone.delete(this.first);) this.first++;
  }

  #tell(type, n) {
    this.versions.set(n, ++this.cluster.version);
    this.cluster.tally.events++;
    this.events.push({ type, resourceVersion: String(this.cluster.version), object: this.object(n) });
    if (this.events.length > KEPT_EVENTS) this.forgotten = Number(this.events.shift().resourceVersion);
    for (const wake of this.watches) wake();
  }

  /** Until the next event, the time, or the signal. */
  changed(ms, signal) {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.watches.delete(wake);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.watches.add(wake);
      signal?.addEventListener('abort', wake);
    });
  }
}

export class GeneratedCluster {
  version = 1;
  #collections = new Map();
  /** When each deleted Team went, until its last ConfigMap has gone too. */
  #lostAt = new Map();

  /** `tally` is shared by the clusters of a process. */
  constructor(name, catalogue, census, tally) {
    Object.assign(this, { name, catalogue, tally, random: new Random(name) });
    const sizes = { ...census, Namespace: NAMESPACES };
    for (const info of catalogue.kinds)
      this.#collections.set(info.kind, new Collection(this, info, sizes[info.kind] ?? 0));
  }

  of = (kind) => this.#collections.get(kind);
  count = (kinds) => kinds.reduce((all, kind) => all + this.of(kind).size, 0);

  /** One event. Two in three replace a Pod, in two steps, and the third relabels a ConfigMap. */
  change() {
    const [pods, maps] = [this.of('Pod'), this.of('ConfigMap')];
    this.turn = ((this.turn ?? this.random.int(0, 2)) + 1) % 3;
    if (this.turn === 0) pods.create();
    else if (this.turn === 1) pods.remove(pods.first);
    else maps.relabel(this.random.int(this.of(TEAM).first * MAPS_A_TEAM, maps.next - 1));
  }

  /** A new Team comes with its ConfigMaps, and the oldest is deleted, which leaves its own to Gleaner. */
  replaceTeam() {
    const teams = this.of(TEAM);
    teams.create();
    for (let i = 0; i < MAPS_A_TEAM; i++) this.of('ConfigMap').create();
    this.#lostAt.set(teams.first, performance.now());
    this.tally.orphans += MAPS_A_TEAM;
    teams.remove(teams.first);
  }

  discover = async () => this.catalogue;
  fingerprint = async () => uidOf(this.name);

  async *list({ kind }, { namespace, name, labels = {}, pageSize, signal }) {
    const all = this.of(kind);
    const isWhole = namespace === undefined && name === undefined && pageSize === undefined;
    const objects = all
      .numbers()
      .filter((n) => namespace === undefined || (all.namespaceOf(n) ?? namespace) === namespace)
      .filter((n) => name === undefined || all.nameOf(n) === name)
      .map((n) => all.object(n))
      .filter(({ metadata }) =>
        Object.keys(labels).every((key) => [labels[key]].flat().includes(metadata.labels[key])),
      );
    const [resourceVersion, size] = [String(this.version), pageSize ?? PAGE];
    for (let from = 0; from === 0 || from < objects.length; from += size) {
      await new Promise(setImmediate);
      signal?.throwIfAborted();
      yield { items: objects.slice(from, from + size), resourceVersion };
    }
    if (!isWhole) return;
    this.tally.lists++;
    this.tally.listed += objects.length;
  }

  async *watch({ kind }, resourceVersion, { signal }) {
    const all = this.of(kind);
    // The first is cut short, so that the watches of a fleet that has just started do not all end together.
    const endsAt = performance.now() + this.random.int(all.wasWatched ? WATCH_MS[0] : 0, WATCH_MS[1]);
    all.wasWatched = true;
    let [version, markAt] = [Number(resourceVersion), performance.now() + BOOKMARK_MS];
    for (let isLast = false; !isLast;) {
      signal?.throwIfAborted();
      if (version < all.forgotten) throw new Error(`the watch of ${kind} in ${this.name} has fallen behind`);
      const events = all.events.filter((event) => Number(event.resourceVersion) > version);
      version = this.version;
      isLast = performance.now() >= endsAt;
      if (isLast || performance.now() >= markAt) {
        markAt += BOOKMARK_MS;
        events.push({ type: 'BOOKMARK', resourceVersion: String(version) });
      }
      if (events.length > 0) yield events;
      else await all.changed(Math.min(markAt, endsAt) - performance.now() + 1, signal);
    }
  }

  async get({ kind }, namespace, name) {
    const all = this.of(kind);
    const n = all.numberOf(name);
    return all.has(n) && (all.namespaceOf(n) ?? namespace) === namespace ? all.object(n) : undefined;
  }

  async delete(info, namespace, name, { uid, resourceVersion }, { sendIf } = {}) {
    if (sendIf && !sendIf()) return 'Conflict';
    const { metadata } = (await this.get(info, namespace, name)) ?? {};
    if (!metadata) return 'Gone';
    if (metadata.uid !== uid || metadata.resourceVersion !== resourceVersion) return 'Conflict';
    const all = this.of(info.kind);
    const [n, team] = [all.numberOf(name), all.appOf(all.numberOf(name))];
    if (info.kind !== 'ConfigMap' || !this.#lostAt.has(team)) this.tally.wrong.push(`${name} in ${this.name}`);
    all.remove(n);
    this.tally.deleted++;
    if (!Array.from({ length: MAPS_A_TEAM }, (_, i) => team * MAPS_A_TEAM + i).some(all.has)) {
      this.tally.delays.push(performance.now() - this.#lostAt.get(team));
      this.#lostAt.delete(team);
    }
    return 'Deleted';
  }

  /** The executor reports its work in Events. */
  create = async (_, object) => object;
  patch = async () => 'Patched';
}
