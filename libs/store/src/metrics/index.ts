export * from './census.js';
export * from './vitals.js';
