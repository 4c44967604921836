export * from './coverage.js';
export * from './dossier.js';
export * from './explain.js';
export * from './fate.js';
export * from './life.js';
export * from './plan-status.js';
export * from './silences.js';
export * from './verdicts.js';
export { toSecond } from './summary.js';
