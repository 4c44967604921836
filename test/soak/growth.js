// Whether a series of samples levels off. It is pure.
import { KEEP_MS } from './retention.js';

const MINUTE = 60_000;
/** By now the oldest history has expired, and has been pruned and vacuumed a few times. */
export const FULL_MS = KEEP_MS.rest + 15 * MINUTE;

/**
 * Growth fails if it passes both `share` and `amount`, in a series that lasts for `judgedMs` after its start. Over a
 * short life a heap is still finding its size, and V8 alone gives back and retakes tens of MiB.
 */
const LIMITS = {
  memory: [
    { judgedMs: 20 * MINUTE, share: 0.2, amount: 32 },
    { judgedMs: 3.5 * MINUTE, share: 0.5, amount: 64 },
  ],
  disk: [{ judgedMs: 20 * MINUTE, share: 0.15, amount: 4 }],
  rows: [{ judgedMs: 20 * MINUTE, share: 0.2, amount: 500 }],
};
const MEMORY_WARM_UP = 0.3;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const median = (samples) => samples.map(({ value }) => value).sort((a, b) => a - b)[samples.length >> 1];

/** A run that is too short for its disk to fill is still reported, by its second half. */
function startOf(what, end) {
  if (what === 'memory') return end * MEMORY_WARM_UP;
  return end >= FULL_MS + LIMITS[what][0].judgedMs ? FULL_MS : end / 2;
}

/**
 * Takes `{time, value}`, oldest first, of `memory` or `disk` in MiB, or of `rows`. `slope` is for a minute, by least
 * squares. Undefined if they are too few. `moved` is the part of the growth that does not count.
 */
export function growthOf(what, all, moved = 0) {
  const start = startOf(what, all.at(-1)?.time);
  const samples = all.filter(({ time }) => time >= start);
  const third = Math.floor(samples.length / 3);
  if (third === 0) return undefined;
  const [early, late] = [median(samples.slice(0, third)), median(samples.slice(-third))];
  const middle = mean(samples.map(({ time }) => time));
  const perMs =
    mean(samples.map(({ time, value }) => (time - middle) * value)) /
    mean(samples.map(({ time }) => (time - middle) ** 2));
  const limit =
    (what === 'memory' || start === FULL_MS) &&
    LIMITS[what].find(({ judgedMs }) => all.at(-1).time - start >= judgedMs);
  return {
    early,
    late,
    peak: Math.max(...all.map(({ value }) => value)),
    slope: perMs * MINUTE,
    judged: Boolean(limit),
    excessive: Boolean(limit) && late - early - moved > Math.max(early * limit.share, limit.amount),
  };
}

const seriesOf = (samples, what, name) =>
  samples
    .map((sample) => ({ time: sample.time, value: sample[what]?.[name] }))
    .filter(({ value }) => value !== undefined);

const serviceOf = (name) => name.replace(/-\d+$/, '');

/** What the other replicas of a service gave up. Work moves between replicas, and memory moves with it. */
function memoryMovedTo(name, names, samples) {
  const others = names.filter((other) => other !== name && serviceOf(other) === serviceOf(name));
  const growths = others.flatMap((other) => growthOf('memory', seriesOf(samples, 'memory', other)) ?? []);
  return Math.max(
    0,
    growths.reduce((sum, { early, late }) => sum + early - late, 0),
  );
}

/** Takes `{time, memory, disk, rows}`, each with values by name. Gives `{what, name}` and the growth, for each series. */
export function growthsOf(samples) {
  return Object.keys(LIMITS).flatMap((what) => {
    const names = [...new Set(samples.flatMap((sample) => Object.keys(sample[what] ?? {})))];
    return names.map((name) => {
      const moved = what === 'memory' ? memoryMovedTo(name, names, samples) : 0;
      return { what, name, ...growthOf(what, seriesOf(samples, what, name), moved) };
    });
  });
}
