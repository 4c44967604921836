// Who is killed when, and the killing.
import { sleep } from '../lab/index.js';
import { Random } from '../support/random.js';
import { SERVICES } from './crew.js';

export const SERVERS = ['kafka', 'postgres'];

/** The share of the run, from its start, in which the services' processes are spared and their memory is sampled. */
export const SPARED = 0.5;
const STRETCHES = {
  fleet: [
    { from: 0.1, to: SPARED, targets: SERVERS, meanGapMs: 90_000 },
    { from: SPARED, to: 1, targets: [...SERVICES.fleet, ...SERVERS], meanGapMs: 25_000 },
  ],
  embedded: [{ from: SPARED, to: 1, targets: SERVICES.embedded, meanGapMs: 60_000 }],
};
const DOWN_MS = [200, 10_000];
/** Longer than the 30 seconds after which a silent watcher is blind. */
const LONG_DOWN_MS = [35_000, 45_000];
const LONG_ODDS = 0.15;
const SHORTEST_RUN_WITH_LONG_MS = 3 * 60_000;

/** Gives `{target, at, downMs}`, earliest first. The targets of a stretch get equal shares, and each at least one. */
export function scheduleKills(seed, runMs, wiring = 'fleet') {
  const random = new Random(seed, 'kills');
  return STRETCHES[wiring]
    .flatMap(({ from, to, targets, meanGapMs }) => {
      const length = Math.max(targets.length, Math.round(((to - from) * runMs) / meanGapMs));
      return Array.from({ length }, (_, i) => ({
        target: targets[i % targets.length],
        at: random.int(from * runMs, to * runMs - 1),
        downMs: random.int(
          ...(runMs >= SHORTEST_RUN_WITH_LONG_MS && random.chance(LONG_ODDS) ? LONG_DOWN_MS : DOWN_MS),
        ),
      }));
    })
    .sort((a, b) => a.at - b.at);
}

/** Resolves when all is up again. Outages of different targets overlap; one target's next kill waits until it is ready. */
export async function runKills(stage, crew, schedule, { outages, exits }, { now, goesOn }) {
  async function noteExit(service) {
    const child = crew.processes[service];
    if (!child.running()) exits.push(child.failure(`(${service}) ended by itself (${await child.ended})`).message);
  }
  const controlsOf = (target) =>
    SERVERS.includes(target)
      ? stage[target]
      : {
          stop: () => noteExit(target).then(() => crew.kill(target)),
          resume: () => crew.start(target).catch((error) => exits.push(`${target}: ${error.message}`)),
        };

  await Promise.all(
    [...new Set(schedule.map(({ target }) => target))].map(async (target) => {
      const { stop, resume } = controlsOf(target);
      for (const { at, downMs } of schedule.filter((kill) => kill.target === target)) {
        while (goesOn(at)) await sleep(Math.min(at - now(), 1000));
        if (!goesOn(Infinity)) return;
        const outage = { target, from: now() };
        outages.push(outage);
        await stop();
        await sleep(downMs);
        await resume();
        outage.to = now();
      }
    }),
  );
  for (const service of crew.names) await noteExit(service);
}
