export * from './blindness.js';
export * from './forecast.js';
export * from './graph.js';
export * from './walk.js';
export type { ForecastRecord } from './record.js';
