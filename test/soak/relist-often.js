// Loaded into the watcher, which has no flag for this: streams are listed again every minute instead of every 30.
import { TUNING } from '../../dist/libs/watching/src/tuning.js';

const TIMES_AS_OFTEN = 30;
const { setTimeout: realSet } = globalThis;
const isRelist = (ms) => Math.abs(ms / TUNING.relistMs - 1) <= 0.25;

globalThis.setTimeout = Object.defineProperties(
  (fire, ms, ...args) => realSet(fire, isRelist(ms) ? ms / TIMES_AS_OFTEN : ms, ...args),
  Object.getOwnPropertyDescriptors(realSet),
);
