import { createHash } from 'node:crypto';
import { BackupCipher, Key } from '#runtime';
import { Random } from '../support/random.js';
import { reset } from '../support/reset-database.js';
import { ApiServer } from './api-server.js';
import { Bus } from './bus.js';
import { checkDeaths, checkDeletions, checkEnd, checkLog, readWrites } from './checks.js';
import { Clock, START } from './clock.js';
import { Faults } from './faults.js';
import { History } from './history.js';
import { OracleOfTime } from './oracle-of-time.js';
import { Oracle } from './oracle.js';
import { hoursOf, policyOf } from './policies.js';
import { checkRelists } from './relists.js';
import { ROLES, Services } from './services.js';
import { Testimony } from './testimony.js';
import { ExpiringHistory, UnusedHistory } from './timed-histories.js';

const [BEFORE_GLEANER_MS, STORM_MS] = [3000, 60_000];
/** Longer than a stream takes to show that its last message was lost. */
const QUIET_MS = 50_000;
const LONGEST_SETTLING_MS = 600_000;
const SPECIAL_HISTORIES = { expiring: ExpiringHistory, unused: UnusedHistory };

/** One run: many histories side by side, under one schedule of faults. */
export class World {
  clock = new Clock();
  servers = { hub: new ApiServer(this, 'hub'), edge: new ApiServer(this, 'edge') };
  lives = new Map();
  histories = [];
  testimony = new Testimony();
  oracle = new Oracle(this, this.testimony, new OracleOfTime(this, this.testimony));
  bus = new Bus(this);
  services = new Services(this);
  /** Faults and moves have stopped. */
  calm = false;
  counts = {};
  failures = [];
  lastDeathChecked = 0;
  #story = [];
  #spared = new Set();
  #step = 0;
  #unchecked = [];

  constructor(database, seed, families) {
    this.database = database;
    this.seed = seed;
    this.families = families;
    this.policies = families.map((name) => policyOf(name));
    this.windows = [hoursOf(new Random(seed, 'hours'), families)];
    this.random = new Random(seed, 'network');
    /** How long the history of unlinked objects is kept. Users cannot set so little, but a run is short. */
    this.unlinkedMs = new Random(seed, 'pruning').int(2000, 20_000);
    this.faults = new Faults(this);
    this.cipher = new BackupCipher(new Key(new Random(seed, 'key').bytes(32).toString('base64'), 'the simulation'));
  }

  moment = () => ({ at: this.clock.now, step: ++this.#step });
  tell = (words) => this.#story.push({ at: this.clock.now, words });
  count = (what, by = 1) => (this.counts[what] = (this.counts[what] ?? 0) + by);
  fail = (kind, words, life) => this.failures.push({ kind, words, life });

  get documents() {
    return this.policies.map(({ document }) => document);
  }

  /** Whether its policy has ever excluded its namespace. */
  wasSpared = ({ history }) => this.#spared.has(`${history.family} ${history.namespace}`);

  setPolicy(entry) {
    const { name } = entry.document.metadata;
    for (const namespace of entry.document.spec.dependents.excludeNamespaces ?? [])
      this.#spared.add(`${name} ${namespace}`);
    this.policies = this.policies.map((each) => (each.document.metadata.name === name ? entry : each));
    this.offerPolicies?.(this.policies, this.windows);
  }

  setWindow(entry) {
    this.windows = [...this.windows.filter(({ name }) => name !== entry.name), entry];
    this.offerPolicies?.(this.policies, this.windows);
  }

  noteDeletion(life, executor, sentAt) {
    life.collected = true;
    life.history.tell(`${life.kind} ${life.uid} is deleted by ${executor.name}`);
    this.count('deletions');
    life.deletion = { life, process: executor, sentAt, step: this.moment().step };
    if (this.#unchecked.push(life.deletion) === 1)
      process.nextTick(() => this.database.read((sql) => checkDeletions(this, sql, this.#unchecked.splice(0))));
  }

  async run(histories) {
    await this.database.transaction(reset);
    this.database.clock = () => this.clock.now;
    const uninstall = this.clock.install(this.seed);
    try {
      await this.#play(histories);
      const counts = { ...this.counts };
      return { counts, digest: await this.#digest(), failure: await this.#explain(this.failures[0]) };
    } finally {
      // Node keeps an abort signal for as long as a loop waits on it, and with it the whole run.
      for (const role of ROLES) for (const each of this.services.processes(role)) each.kill();
      await new Promise(setImmediate);
      uninstall();
    }
  }

  async #play(histories) {
    const { clock, database } = this;
    const failed = () => this.failures.length > 0;
    for (let number = 0; number < histories; number++) {
      const family = this.families[number % this.families.length];
      this.histories.push(new (SPECIAL_HISTORIES[family] ?? History)(this, number, family));
      this.histories[number].play(STORM_MS);
    }
    clock.after(BEFORE_GLEANER_MS, () => ROLES.forEach((role) => this.services.start(role)));
    this.faults.schedule(BEFORE_GLEANER_MS + 1, STORM_MS);
    await clock.run(STORM_MS, failed);
    await database.read((sql) => checkDeaths(this, sql));
    if (failed()) return;

    this.calm = true;
    this.tell('faults and moves stop, and every policy is set to Enforce');
    for (const { metadata, spec } of this.documents)
      if (spec.mode !== 'Enforce') this.setPolicy(policyOf(metadata.name));
    const writes = async () => `${await database.read(readWrites)} ${this.counts['deletes asked for']}`;
    for (let [last, quietMs] = [undefined, 0]; quietMs < QUIET_MS && !failed();) {
      if (clock.now > START + STORM_MS + LONGEST_SETTLING_MS) this.fail('restless', `writes have not stopped: ${last}`);
      await clock.run(10_000, failed);
      const now = await writes();
      [last, quietMs] = [now, now === last ? quietMs + 10_000 : 0];
    }
    await database.read((sql) => checkDeaths(this, sql));
    await database.read((sql) => checkEnd(this, sql));
    if (!failed()) await checkRelists(this);
    await database.read((sql) => checkDeaths(this, sql));
    await checkLog(this);
  }

  /** Of every move, the log and the trail, with their times. */
  async #digest() {
    const hash = createHash('sha256');
    for (const text of [
      'select hash from audit_head',
      `select md5(string_agg(concat(time, type, uid), '' order by id)) from events`,
    ])
      hash.update(JSON.stringify(await this.database.read((sql) => sql.rows(text))));
    for (const { uid, born, died } of this.lives.values()) hash.update(JSON.stringify([uid, born, died]));
    return hash.digest('hex').slice(0, 16);
  }

  /** The failing history's moves, what Gleaner recorded of it, and the faults, in order of time. */
  async #explain(failure) {
    if (!failure) return undefined;
    const history = failure.life?.history;
    const recorded = await this.database.read((sql) =>
      sql.rows(
        `select time, concat('  log: ', type, ' ', uid, ' via ', data ->> 'via') as words from events where uid like $1
         union all
         select time, concat('  trail: ', record ->> 'outcome', ' ', record #>> '{object,uid}', ': ', record ->> 'message')
         from audit where name like $1
         union all
         select f.since, concat('  finding: ', uid, ' ', verdict, ': ', message)
         from findings f join objects o on o.id = object_id where uid like $1`,
        `h${history?.number}-%`,
      ),
    );
    const story = [
      ...this.#story.map(({ at, words }) => ({ at, words: `    (${words})` })),
      ...(history?.story ?? []),
      ...recorded.map(({ time, words }) => ({ at: time.getTime(), words })),
    ]
      .sort((a, b) => a.at - b.at)
      .map(({ at, words }) => `${((at - START) / 1000).toFixed(3).padStart(8)} ${words}`);
    return { kind: failure.kind, words: failure.words, policy: history?.family, story };
  }
}
