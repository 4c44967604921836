import { pause, resume } from '#store';
import { Random } from '../support/random.js';
import { CONFIG_MAP, DEPLOYMENT, HOLDER, PROJECT, SECRET, TEAM } from './api-server.js';
import { freezeOf, policyOf, randomEdit } from './policies.js';
import { hastenRelists } from './relists.js';
import { ROLES } from './services.js';

/** Faults that last a while: what each strikes, and its longest duration. */
const SPELLS = {
  unreachable: ['cluster', 6000],
  flaky: ['cluster', 5000],
  'deletes queue': ['cluster', 12_000],
  'deletes denied': ['cluster', 12_000],
  'delete replies lost': ['cluster', 10_000],
  forbidden: ['kind', 8000],
  'users forbidden': ['cluster', 10_000],
  'slow reads': ['owners', 15_000],
  'slow watch': ['stream', 15_000],
  'half-open watch': ['stream', 15_000],
  'watch cut': ['stream', 8000],
  'watch expired': ['stream', 1000],
  'list cut short': ['stream', 4000],
  'events lost': ['partition', 3000],
  'events held': ['partition', 12_000],
  'events repeated': ['partition', 10_000],
  'commands lost': ['all', 6000],
  'commands repeated': ['all', 10_000],
  'database away': ['all', 3000],
  'transactions fail': ['role', 4000],
  'commit replies lost': ['role', 4000],
  'slow transactions': ['role', 6000],
};

/** More than one, since an owner that returns does not save every dependent. */
const OVERTAKINGS = 3;

/** One run's schedule of faults and policy edits. Each fault comes once in a round, in a random order. */
export class Faults {
  #until = new Map();
  #overtakings = 0;
  #outages = 0;
  #pauses = 0;
  /** `{cluster, from, to}` for each pause that a person has set. */
  pauses = [];

  constructor(world) {
    this.world = world;
    this.random = new Random(world.seed, 'faults');
  }

  isOn = (fault, target = '', kind = '') =>
    !this.world.calm && this.#until.get(`${fault}/${target}/${kind}`) > this.world.clock.now;

  /** Whether this delete is to queue until its proof is old, while its owners come back. */
  takeOvertaking() {
    if (this.world.calm || this.#overtakings === 0) return false;
    this.#overtakings--;
    return true;
  }

  /** Takes the database away between a delete and its record, if such a fault is waiting for one. */
  strikeAtDeletion() {
    if (this.world.calm || this.#outages === 0) return;
    this.#outages--;
    this.world.count('outages of the database just after a delete');
    this.#cast('database away');
  }

  schedule(fromMs, untilMs) {
    const { random, world } = this;
    const round = [
      ...Object.keys(SPELLS).map((fault) => () => this.#cast(fault)),
      ...ROLES.map((role) => () => this.#crash(role)),
      ...['watcher', 'executor'].map((role) => () => this.#rollOut(role)),
      () => this.#crash('executor'),
      () => this.#aimAtDeletes(),
      () => this.#outages++,
      () => this.#pauseTwice(),
      () => this.#freeze(),
      () => this.#relist(),
      () => this.#editPolicy(),
      () => this.#editPolicy(),
    ];
    for (let rounds = random.int(1, 3); rounds > 0; rounds--)
      for (const strike of round) world.clock.after(random.int(fromMs, untilMs - 1), strike);
  }

  #cast(fault) {
    const { random, world } = this;
    const [scope, longestMs] = SPELLS[fault];
    const cluster = random.pick(Object.keys(world.servers));
    const kinds = [CONFIG_MAP, TEAM, PROJECT, DEPLOYMENT];
    const [target = '', kind = ''] = {
      all: [],
      role: [random.pick(['planner', 'executor'])],
      cluster: [cluster],
      stream: [cluster, random.pick(kinds)],
      kind: [cluster, random.pick([...kinds, HOLDER, SECRET])],
      owners: [cluster, random.pick([TEAM, PROJECT])],
      // Heartbeats and catalogues have a key without a kind.
      partition: [cluster, random.pick([...kinds, ''])],
    }[scope];
    const ms = random.int(longestMs / 2, longestMs);
    this.#until.set(`${fault}/${target}/${kind}`, world.clock.now + ms);
    world.count('faults');
    world.tell(`for ${ms} ms: ${fault} ${target} ${kind}`.trim());
  }

  #crash(role) {
    const process = this.random.pick(this.world.services.processes(role));
    if (process) process.fuse = this.random.int(1, 60);
    this.world.count('faults');
  }

  /** It waits for its deletes, as a spell often meets none. */
  #aimAtDeletes() {
    this.#overtakings += OVERTAKINGS;
    this.world.count('faults');
    this.world.tell(`the next ${OVERTAKINGS} deletes queue while their owners come back`);
  }

  /** Two people pause one cluster, and each ends only their own pause. */
  #pauseTwice() {
    const { random, world } = this;
    const cluster = random.pick(Object.keys(world.servers));
    for (const [afterMs, forMs] of [
      [0, random.int(4000, 7000)],
      [random.int(0, 1000), random.int(0, 1000)],
    ])
      world.clock.after(afterMs, async () => {
        const name = `freeze-${++this.#pauses}`;
        const decide = (act) => world.database.transaction((sql) => act(sql, { cluster, name }, name));
        if (
          (await world.database.read((sql) => sql.rows('select from clusters where name = $1', cluster))).length === 0
        )
          return;
        await decide(pause);
        this.pauses.push({ cluster, from: world.clock.now, to: world.clock.now + forMs });
        world.count('pauses');
        world.tell(`for ${forMs} ms: ${name} pauses ${cluster}`);
        world.clock.after(forMs, () => decide(resume));
      });
  }

  /** Someone declares a freeze, which begins at once or soon. */
  #freeze() {
    const { random, world } = this;
    const [cluster, afterMs, forMs] = [
      random.pick(Object.keys(world.servers)),
      random.int(0, 3000),
      random.int(4000, 8000),
    ];
    world.setWindow(freezeOf(cluster, world.clock.now + afterMs, world.clock.now + afterMs + forMs));
    world.count('freezes');
    world.tell(`in ${afterMs} ms, for ${forMs} ms: a window freezes ${cluster}`);
  }

  #relist() {
    hastenRelists(this.world.clock);
    this.world.tell('the periodic relists are due');
  }

  /** Two run side by side for a while. */
  #rollOut(role) {
    const { services, clock } = this.world;
    const old = services.processes(role);
    services.start(role);
    this.world.count('faults');
    this.world.tell(`a second ${role} starts`);
    clock.after(this.random.int(1000, 10_000), () => old.forEach((process) => process.kill()));
  }

  #editPolicy() {
    const { random, world } = this;
    const [name, edit] = [random.pick(world.families), randomEdit(random)];
    world.setPolicy(policyOf(name, edit));
    world.count('policy edits');
    world.tell(`policy ${name} is edited to ${JSON.stringify(edit)}`);
  }
}
