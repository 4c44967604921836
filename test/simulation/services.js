// The real services with their own loops, wired as their Nest modules wire them.
import { BackupLife } from '#execution';
import { Clusters } from '#kube';
import { compilePolicy } from '#policy';
import { Metrics, Readiness, createLog } from '#runtime';
import { pruneUnlinked } from '#store';
import { Watcher } from '#watching';
import { Executor } from '../../dist/libs/execution/src/executor.js';
import { Planner } from '../../dist/libs/planning/src/planner.js';
import { checkDeaths } from './checks.js';
import { Client } from './client.js';
import { Injected, Process } from './process.js';

export const ROLES = ['watcher', 'planner', 'executor'];
const PRUNE_MS = 8000;
const log = createLog('silent');

export class Services {
  #started = [];

  constructor(world) {
    this.world = world;
  }

  #alive = (role) => this.#started.filter(({ process }) => process.role === role && !process.dead);
  running = (role) => this.#alive(role).map(({ service }) => service);
  /** Those that lived at some time in a period. */
  during = (role, from, to) =>
    this.#started
      .map(({ process }) => process)
      .filter((each) => each.role === role && each.bornAt <= to && !(each.diedAt < from));
  processes = (role) => this.#alive(role).map(({ process }) => process);

  /** When the last of a role dies, another starts a little later. */
  start(role) {
    const { clock, random, servers } = this.world;
    const process = new Process(this.world, role);
    const clusters = new Clusters(Object.values(servers).map((api) => new Client(process, api)));
    this.#started.push({ process, service: this[role](process, clusters) });
    process.onDeath.push(() =>
      clock.after(random.int(100, 5000), () => this.running(role).length === 0 && this.start(role)),
    );
  }

  watcher(process, clusters) {
    const { bus, clock } = this.world;
    const ports = { clusters, bus: bus.portOf(process), now: () => clock.now };
    const watcher = new Watcher({ ...ports, compile: compilePolicy, log, metrics: new Metrics() });
    watcher.start();
    if (bus.policies) watcher.control([bus.policies]);
    process.onDeath.push(() => watcher.stop());
    process.onDeath.push(() => this.running('watcher').length === 0 && this.world.testimony.endWatches(clock.now));
    return watcher;
  }

  planner(process) {
    const { world } = this;
    const feed = { follow: (offer) => (world.offerPolicies = offer)(world.policies, world.windows) };
    const planner = new Planner(process.database, world.bus.portOf(process), feed, log, new Readiness(), new Metrics());
    planner.onApplicationBootstrap();
    void world.bus.feed(process, planner);
    void this.#prune(process);
    process.onDeath.push(() => void planner.onModuleDestroy());
    return planner;
  }

  /** As the elected pruner does. The oracle first reads what may go. */
  async #prune(process) {
    const { world } = this;
    const unlessInjected = (error) => (error instanceof Injected ? 0 : Promise.reject(error));
    for (; !process.dead; await world.clock.sleep(PRUNE_MS)) {
      await world.database.read((sql) => checkDeaths(world, sql));
      const pruned = await pruneUnlinked(process.database, world.unlinkedMs).catch(unlessInjected);
      world.count('unlinked objects pruned', pruned);
    }
  }

  executor(process, clusters) {
    const life = new BackupLife(86_400_000);
    const executor = new Executor(clusters, process.database, this.world.cipher, log, new Metrics(), life);
    executor.onApplicationBootstrap();
    process.onDeath.push(() => void executor.onModuleDestroy());
    return executor;
  }
}
