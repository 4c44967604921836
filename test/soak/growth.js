// What samples of one process's resident memory say. It is pure.
const WARM_UP = 0.3;
/** Over a shorter life a heap is still finding its size, so growth is reported but not judged. */
const SHORTEST_JUDGED_MS = 5 * 60_000;
/** Growth fails if it passes both. V8 alone gives back and retakes tens of MiB. */
const [MOST_GROWTH, MOST_GROWTH_MIB] = [0.5, 64];

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const median = (samples) => samples.map(({ mib }) => mib).sort((a, b) => a - b)[samples.length >> 1];

/** Takes `{time, mib}`, oldest first. `slope` is in MiB a minute, by least squares. Undefined if they are too few. */
export function growthOf(all) {
  const samples = all.slice(Math.floor(all.length * WARM_UP));
  const third = Math.floor(samples.length / 3);
  if (third === 0) return undefined;
  const [early, late] = [median(samples.slice(0, third)), median(samples.slice(-third))];
  const middle = mean(samples.map(({ time }) => time));
  const perMs =
    mean(samples.map(({ time, mib }) => (time - middle) * mib)) / mean(samples.map(({ time }) => (time - middle) ** 2));
  const judged = all.at(-1).time - all[0].time >= SHORTEST_JUDGED_MS;
  return {
    early,
    late,
    peak: Math.max(...all.map(({ mib }) => mib)),
    slope: perMs * 60_000,
    judged,
    excessive: judged && late - early > Math.max(early * MOST_GROWTH, MOST_GROWTH_MIB),
  };
}
