export * from './audit-columns.js';
export * from './formats.js';
