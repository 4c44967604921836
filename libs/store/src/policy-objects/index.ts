export * from './sources.js';
export * from './status.js';
