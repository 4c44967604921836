export * from './api.js';
export * from './digest.js';
export * from './duration.js';
export * from './errors.js';
export * from './filters.js';
export * from './findings.js';
export * from './messages.js';
export * from './objects.js';
