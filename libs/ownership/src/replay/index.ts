export * from './decisions.js';
export * from './recall.js';
export * from './recollection.js';
export * from './replay.js';
