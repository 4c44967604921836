export * from './monitor.js';
export * from './monitoring.module.js';
