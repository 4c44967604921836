export * from './bell.js';
export * from './folder-lock.js';
export * from './log.js';
export * from './metrics.js';
export * from './package-root.js';
export * from './readiness.js';
export * from './retry.js';
export * from './sync-folder.js';
