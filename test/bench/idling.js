// The processor time that Gleaner takes while nothing happens.
import { sleep } from '../lab/index.js';
import { figure } from './figures.js';
import { isSettled } from './installation.js';
import { cpuSeconds, residentMiB } from './usage.js';

export const ROUND_SECONDS = 30;
/** V8 compacts its heap once, about this long after the work of a start. */
const SETTLING_SECONDS = 50;

/** Lets installations that have settled idle side by side. Gives a figure for each process, and when the rounds began. */
export async function idle(installations, { rounds, sized, say }) {
  await sleep(sized(SETTLING_SECONDS) * 1000);
  const processes = installations.flatMap((gleaner) => Object.entries(gleaner.processes));
  const [shares, since] = [processes.map(() => []), Date.now()];
  for (let round = 1; round <= rounds; round++) {
    say(`round ${round}`);
    const [before, startedAt] = [processes.map(([, { pid }]) => cpuSeconds(pid)), performance.now()];
    await sleep(ROUND_SECONDS * 1000);
    const seconds = (performance.now() - startedAt) / 1000;
    processes.forEach(([, { pid }], i) => shares[i].push(((cpuSeconds(pid) - before[i]) / seconds) * 100));
  }
  for (const gleaner of installations)
    if (!isSettled(await gleaner.status())) throw new Error('Gleaner lost sight of the cluster while it idled');
  const figures = processes.map(([service], i) =>
    figure(`gleaner ${service}`, { unit: '% of a core', values: shares[i], atMost: 2 }),
  );
  const memory = processes.map(([service, { pid }]) =>
    figure(`Resident memory of gleaner ${service}`, {
      unit: 'MiB',
      values: [residentMiB(pid)],
      ...(service === 'run' && { atMost: 350 }),
    }),
  );
  return { since, figures, memory };
}
