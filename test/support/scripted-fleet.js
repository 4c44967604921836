// Two clusters and their watcher as a script, in front of the real planner and its SQL. Time is the script's own.
import { message } from '#contracts';
import { needsOf, takeSnapshot } from '#ownership';
import { changePolicies, takeEvents } from '#planning';
import { compilePolicy } from '#policy';
import { readLog } from '#store';
import { reset } from './reset-database.js';
import { judgeAll } from './turns.js';
import { KINDS, START, documentOf, iso } from './world.js';

export class ScriptedFleet {
  now = START;
  made = 0;
  policies = [];
  /** The live objects, as `{cluster, kind, raw}`. */
  things = new Set();
  clusters = new Map(['home', 'hub'].map((name) => [name, { fingerprint: name, kinds: KINDS, streams: new Map() }]));
  outbox = [];

  constructor(database) {
    this.database = database;
    database.clock = () => this.now;
  }

  static async start(database, ...specs) {
    const fleet = new ScriptedFleet(database);
    await database.transaction(reset);
    for (const cluster of fleet.clusters.keys()) fleet.serve(cluster, KINDS);
    await fleet.adopt(...specs);
    return fleet;
  }

  sql = (text, ...values) => this.database.read((sql) => sql.rows(text, ...values));
  time = () => new Date(this.now).toISOString();

  /** A person's decision. What the watcher has said so far is taken in first. */
  async decide(act, decision) {
    await this.plan();
    this.now += 1;
    return this.database.transaction((sql) => act(sql, decision, 'ada'));
  }

  async adopt(...specs) {
    const entries = specs.map((spec, i) => ({ document: documentOf({ name: `p${i}`, ...spec }), implied: false }));
    await this.decide(changePolicies, entries);
    this.policies = entries.map(compilePolicy);
    for (const cluster of this.clusters.keys()) this.follow(cluster);
    await this.plan();
  }

  serve(cluster, kinds) {
    const { fingerprint } = Object.assign(this.clusters.get(cluster), { kinds });
    this.say('cluster.catalogue', { cluster, fingerprint, catalogue: { kinds, staleGroups: [] } });
    this.follow(cluster);
  }

  /** Lists what the policies need anew, and stops the rest. */
  follow(cluster, afresh = false) {
    const { kinds, streams } = this.clusters.get(cluster);
    const needs = needsOf(this.policies, cluster, { kinds, staleGroups: [] });
    for (const kind of [...streams.keys()].filter((each) => !needs.has(each))) {
      this.tell(cluster, kind, 'stream.stopped');
      streams.delete(kind);
    }
    for (const [kind, need] of needs)
      if (afresh || JSON.stringify(streams.get(kind)?.need) !== JSON.stringify(need)) this.list(cluster, kind, need);
  }

  list(cluster, kind, need = this.clusters.get(cluster).streams.get(kind)?.need) {
    if (!need) return;
    const { streams, fingerprint } = this.clusters.get(cluster);
    streams.set(kind, { need, epoch: `e${++this.made}`, number: 0 });
    const things = [...this.things].filter((each) => each.cluster === cluster && each.kind === kind);
    const { paths } = need.reads;
    this.tell(cluster, kind, 'list.started', { fingerprint, paths });
    this.tell(cluster, kind, 'list.page', { objects: things.map((thing) => this.snapshotOf(thing)) });
    this.tell(cluster, kind, 'list.finished', { count: things.length, paths });
  }

  say(type, data) {
    this.outbox.push(message(`dev.gleaner.${type}`, (this.now += 1), { watcher: 'w', ...data }));
  }

  tell(cluster, kind, type, data) {
    const stream = this.clusters.get(cluster).streams.get(kind);
    if (stream) this.say(type, { cluster, kind, epoch: stream.epoch, number: stream.number++, ...data });
  }

  snapshotOf({ cluster, kind, raw }) {
    const { need } = this.clusters.get(cluster).streams.get(kind) ?? {};
    return need && takeSnapshot(JSON.parse(JSON.stringify(raw)), need.kind, need.reads);
  }

  show = (thing, type) => this.tell(thing.cluster, thing.kind, `object.${type}`, { object: this.snapshotOf(thing) });

  /** `path` is `name` or `namespace/name`. */
  add(kind, path, { spec, ...metadata } = {}, cluster = 'home') {
    const [name, namespace] = path.split('/').reverse();
    const uid = `00000000-0000-4000-8000-${String(++this.made).padStart(12, '0')}`;
    const raw = { metadata: { name, namespace, uid, creationTimestamp: iso(this.now), ...metadata }, spec };
    const thing = { cluster, kind, name, uid, raw };
    this.things.add(thing);
    this.show(thing, 'created');
    return thing;
  }

  change(thing, { spec = thing.raw.spec, ...metadata }) {
    thing.raw = { metadata: { ...thing.raw.metadata, ...metadata }, spec };
    this.show(thing, 'changed');
  }

  /** `how` is `remove`, `orphan` for --cascade=orphan, or `miss` when only a list shows it. */
  remove(thing, how = 'remove') {
    if (how === 'orphan') this.change(thing, { deletionTimestamp: iso(this.now), finalizers: ['orphan'] });
    this.things.delete(thing);
    if (how === 'miss') this.list(thing.cluster, thing.kind);
    else this.show(thing, 'deleted');
  }

  /** Lets the planner take in what was said, and judge until nothing is left. */
  async plan() {
    for (const cluster of this.clusters.keys()) this.say('cluster.heartbeat', { cluster });
    const messages = this.outbox.splice(0);
    await this.database.transaction((sql) => takeEvents(sql, { messages, unreadable: [] }));
    await this.sql('update events set recorded_at = $1 where recorded_at > $1', this.time());
    await judgeAll(this.database);
  }

  /** A range of the log, read in small pages. */
  async log(query = {}, limit = 40) {
    const events = [];
    for (let cursor; ;) {
      const { items, next, ...range } = await readLog(this.database, { ...query, cursor, limit });
      events.push(...items);
      if ((cursor = next) === undefined) return { events, range };
    }
  }

  /** The stored findings, as sorted lines. */
  async verdicts() {
    const rows = await this.sql('select o.uid, f.* from findings f join objects o on o.id = object_id');
    return linesOf(rows.map(({ uid, ...finding }) => ({ object: { uid }, ...finding })));
  }
}

export const linesOf = (findings) =>
  findings
    .map(({ object, policy, reason, owners }) =>
      [object.uid, policy, reason, ...owners.map((o) => o.uid ?? o.name)].join(' '),
    )
    .sort();
