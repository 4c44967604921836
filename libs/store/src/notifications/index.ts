export * from './blind-clusters.js';
export * from './noticed-plans.js';
export * from './outbox.js';
export * from './plan-occasions.js';
export * from './noticed-put-backs.js';
