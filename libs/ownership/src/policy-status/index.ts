export * from './admit.js';
export * from './status.js';
