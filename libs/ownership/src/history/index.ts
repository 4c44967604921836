export * from './diff.js';
export * from './events.js';
