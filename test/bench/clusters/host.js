// A process that runs the real watcher and the real executor on generated clusters. hosts.js starts it and gives orders.
import { readFileSync } from 'node:fs';
import { message } from '#contracts';
import { runApplication } from '#options';
import { Watcher } from '#watching';
import { executorCommand } from '../../../dist/apps/executor/src/options.js';
import { watcherCommand } from '../../../dist/apps/watcher/src/options.js';
import { HttpCluster } from '../../../dist/libs/kube/src/http-cluster.js';
import { TUNING } from '../../../dist/libs/watching/src/tuning.js';
import { GeneratedCluster } from './cluster.js';

const TICK_MS = 5;
const { names, catalogue, census, flags } = JSON.parse(readFileSync(process.argv[2], 'utf8'));

const tally = { events: 0, lists: 0, listed: 0, orphans: 0, deleted: 0, wrong: [], delays: [] };
const clusters = new Map(names.map((name) => [name, new GeneratedCluster(name, catalogue, census, tally)]));
for (const method of ['discover', 'fingerprint', 'list', 'watch', 'get', 'delete', 'create', 'patch'])
  HttpCluster.prototype[method] = function (...args) {
    return clusters.get(this.name)[method](...args);
  };

let watcher;
const { start } = Watcher.prototype;
Watcher.prototype.start = function () {
  start.call((watcher = this));
};

// The first periodic relist would come after the benchmark's end. So the streams' timers are held here, oldest first,
// and fired at the pace of a fleet that has run for hours.
const relistTimers = new Map();
const { setTimeout: realSet, clearTimeout: realClear } = globalThis;
globalThis.setTimeout = (fire, ms, ...args) => {
  if (!(Math.abs(ms / TUNING.relistMs - 1) <= 0.25)) return realSet(fire, ms, ...args);
  const timer = { unref: () => timer };
  relistTimers.set(timer, fire);
  return timer;
};
globalThis.clearTimeout = (timer) => relistTimers.delete(timer) || realClear(timer);

function shuffleRelists() {
  const all = [...relistTimers].map((entry) => [Math.random(), entry]).sort(([a], [b]) => a - b);
  relistTimers.clear();
  for (const [, entry] of all) relistTimers.set(...entry);
}

function relist() {
  const [[timer, fire] = []] = relistTimers;
  if (relistTimers.delete(timer)) fire();
}

const all = [...clusters.values()];
/** Calls `act` with one cluster after another. */
function inTurn(act, turn = Math.floor(Math.random() * all.length)) {
  return () => act(all[turn++ % all.length]);
}
const repeatCatalogue = ({ name }) =>
  watcher.control([message('dev.gleaner.control.relist', Date.now(), { cluster: name, watcher: watcher.id })]);

/** Each activity comes at random moments, so that none keeps step with a measurement. */
let activities = [];
const gapOf = (ms) => -Math.log(1 - Math.random()) * ms;
setInterval(() => {
  for (const each of activities) for (; each.due <= performance.now(); each.due += gapOf(each.gapMs)) each.act();
}, TICK_MS);

const ORDERS = {
  /** Each is the mean time between two in one cluster, or for a relist in one stream. */
  pace({ changeMs, teamMs, relistMs }) {
    shuffleRelists();
    activities = [
      [changeMs / all.length, inTurn((cluster) => cluster.change())],
      [teamMs / all.length, inTurn((cluster) => cluster.replaceTeam())],
      [relistMs / relistTimers.size, relist],
      [relistMs / all.length, inTurn(repeatCatalogue)],
    ]
      .filter(([gapMs]) => gapMs > 0)
      .map(([gapMs, act]) => ({ gapMs, act, due: performance.now() + gapOf(gapMs) }));
    return {};
  },
  tally: () => ({ ...tally, streams: relistTimers.size }),
  count: ({ kinds }) => ({ objects: all.reduce((sum, cluster) => sum + cluster.count(kinds), 0) }),
};
process.on('message', ({ id, order, ...rest }) => process.send({ id, answer: ORDERS[order](rest) }));

await Promise.all(
  [executorCommand, watcherCommand].map((command) => {
    process.argv = [...process.argv.slice(0, 2), ...flags[command.usage]];
    return runApplication(command);
  }),
);
