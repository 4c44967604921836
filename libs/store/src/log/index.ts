export * from './prune.js';
export * from './read-log.js';
export * from './rebuild.js';
export * from './verify.js';
