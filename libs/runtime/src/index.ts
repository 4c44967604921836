export * from './bell.js';
export * from './log.js';
export * from './metrics.js';
export * from './readiness.js';
export * from './retry.js';
