// The real watcher, planner and executor on real servers, with each step taken by the test, so that it can act between them.
import { TOPICS, message } from '#contracts';
import { ClusterWorker, Ledger } from '#execution';
import { Clusters, loadClusters } from '#kube';
import { Sender, changePolicies, takeEvents } from '#planning';
import { compilePolicy, revisionOf } from '#policy';
import { BackupCipher, Key, Metrics, createLog } from '#runtime';
import { listAudit, listFindings, listPlans, openInMemory, openServer } from '#store';
import { Watcher } from '#watching';
import { closeAll, startCluster, startPostgres, until } from '../lab/index.js';
import { prepareInMemory } from '../lab/pglite.js';
import { judgeAll } from './turns.js';

export const TEAM = 'Team.example.com';
const log = createLog('silent');

export const referenceTo = ({ apiVersion, kind, name, uid }, more) => ({
  apiVersion,
  kind: kind.split('.')[0],
  name,
  uid,
  ...more,
});

class Rig {
  /** What the watcher has published and the planner has not taken. */
  undelivered = [];
  /** Called before each of the executor's calls to the cluster, as `before.delete(...)`. */
  before = {};
  skewMs = 0;
  /** The executor's clock. Only the test moves it, so that no proof expires because the machine is busy. */
  elapsedMs = 0;
  key = new Key(Key.generate(), 'a test');
  cipher = new BackupCipher(this.key);
  watcherCipher = this.cipher;

  constructor(k, name) {
    this.k = k;
    this.name = name;
  }

  /** Each test has its own label, owners and namespace. */
  owner = (name = 'red', fields) => this.k.make(TEAM, `${this.name}-${name}`, fields);
  marks = (owner = 'red') => ({ [this.name]: `${this.name}-${owner}` });
  dependent = (name, { kind = 'ConfigMap', owner, ...fields } = {}) =>
    this.k.make(kind, /^(Cluster|Namespace)/.test(kind) ? `${this.name}-${name}` : `${this.name}/${name}`, {
      labels: this.marks(owner),
      ...fields,
    });

  policy(spec = {}, link = {}, name = 'teams') {
    const owners = [{ kind: TEAM, name: { label: this.name }, ...link }];
    const defaults = { mode: 'Enforce', grace: '0s', dependents: { kinds: ['ConfigMap'] }, owners };
    return {
      apiVersion: 'gleaner.dev/v1alpha1',
      kind: 'OwnershipPolicy',
      metadata: { name },
      spec: { ...defaults, ...spec },
    };
  }

  async open(url) {
    this.url = url;
    if (!url) prepareInMemory();
    this.database = await (url ? openServer(url) : openInMemory());
    this.database.clock = () => Date.now() + this.skewMs;
    this.clusters = await loadClusters({ kubeconfig: this.k.kubeconfig }, {});
    const [real] = this.clusters.all;
    const hooked = new Proxy(real, {
      get: (_, call) =>
        typeof real[call] !== 'function'
          ? real[call]
          : this.before[call]
            ? async (...args) => (await this.before[call](...args)) ?? real[call](...args)
            : real[call].bind(real),
    });
    this.context = {
      clusters: new Clusters([hooked]),
      database: this.database.routine,
      ledger: new Ledger(this.database.routine),
      cipher: this.cipher,
      elapsedMs: () => this.elapsedMs,
    };
    this.worker = new ClusterWorker(this.context, this.k.name);
    this.sender = new Sender(this.database.routine, {
      publish: async (topic, messages) => {
        if (topic === TOPICS.control) this.watcher?.control(messages);
        else for (const command of messages) this.worker.accept(command);
      },
    });
  }

  async start(...documents) {
    const entries = (documents.length > 0 ? documents : [this.policy()]).map((document) => ({
      document,
      implied: false,
    }));
    await this.database.transaction((sql) => changePolicies(sql, entries));
    const bus = { publish: async (_, messages) => void this.undelivered.push(...messages) };
    this.watcher?.stop();
    const { clusters, watcherCipher: cipher } = this;
    this.watcher = new Watcher({ clusters, bus, cipher, compile: compilePolicy, log, metrics: new Metrics() });
    this.watcher.start();
    this.watcher.control([
      message('dev.gleaner.control.policies', Date.now(), { revision: revisionOf(entries), policies: entries }),
    ]);
    await until('the first lists', () => this.watcher.waitingFor() === undefined);
    await this.plan();
  }

  /** Waits until the watcher has published an event of this type about the object. */
  seen = (object, type) =>
    until(`${type} for ${object.name}`, () =>
      this.undelivered.some(
        (each) => each.type === `dev.gleaner.object.${type}` && each.data.object.metadata.uid === object.uid,
      ),
    );

  async remove(object, options) {
    await this.k.remove(object, options);
    await this.seen(object, 'deleted');
  }

  take = (messages, position) =>
    this.database.routine.transaction((sql) => takeEvents(sql, { messages, unreadable: [], position }));

  /** Lets the planner take in what was published, and judge until nothing is left. */
  async plan() {
    await this.take(this.undelivered.splice(0));
    await this.judge();
  }

  judge = () => judgeAll(this.database.routine);

  /** Moves the database's clock on, with a heartbeat so that the cluster does not fall silent. */
  async pass(ms) {
    this.skewMs += ms;
    await this.take([
      message('dev.gleaner.cluster.heartbeat', Date.now(), { cluster: this.k.name, watcher: this.watcher.id }),
    ]);
  }

  async execute() {
    await this.sender.sendCommands();
    while (this.worker.hasWork) await this.worker.step();
  }

  list = async (read, filter = {}) => (await this.database.read((sql) => read(sql, { limit: 5000, ...filter }))).items;
  plans = (filter) => this.list(listPlans, filter);
  audit = (filter) => this.list(listAudit, filter);
  /** A person's decision, as `decide(approvePlans, {...})`. */
  decide = (act, decision) => this.database.transaction((sql) => act(sql, decision, 'ada'));
  states = async () => (await this.plans()).map(({ state, reason }) => `${state}/${reason}`);
  sql = (text, ...values) => this.database.read((sql) => sql.rows(text, ...values));

  async outcomes(object) {
    return (await this.audit()).filter((record) => record.object?.uid === object.uid).map((record) => record.outcome);
  }

  async verdict(object) {
    const findings = await this.list(listFindings, { all: true });
    return (
      findings
        .filter((each) => each.object.uid === object.uid)
        .map((each) => `${each.verdict}/${each.reason}`)
        .join() || 'none'
    );
  }

  async close() {
    this.watcher?.stop();
    this.clusters?.close();
    await this.database?.close();
  }
}

/** One cluster and one Postgres for the file. Each call of the result gives a rig with a new database, which lasts for the test unless `shared`. */
export function useRigs({ shared = false } = {}) {
  const rigs = [];
  let k, postgres, migrated;
  let count = 0;
  beforeAll(async () => {
    [k, postgres] = await Promise.all([startCluster('main'), startPostgres()]);
    migrated = await postgres.createDatabase();
    await (await openServer(migrated)).close();
    await k.define(TEAM, 'Cluster');
    // The API server makes one of its own soon after it starts, and tests count events.
    const own = async () => (await k.call('GET', '/api/v1/namespaces/kube-system/configmaps')).body.items;
    await until("the API server's ConfigMap", async () => (await own()).length > 0);
  });
  (shared ? afterAll : afterEach)(() => Promise.all(rigs.splice(0).map((rig) => rig.close())));
  afterAll(closeAll);
  return async ({ embedded, name = `t${++count}` } = {}) => {
    const rig = new Rig(k, name);
    rigs.push(rig);
    await rig.open(embedded ? undefined : await postgres.createDatabase(migrated));
    return rig;
  };
}
