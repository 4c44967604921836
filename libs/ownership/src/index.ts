export * from './keep-marks.js';
export * from './kinds.js';
export * from './needs.js';
export * from './policy.js';
export * from './reads.js';
export * from './selectors.js';
export * from './snapshot.js';
