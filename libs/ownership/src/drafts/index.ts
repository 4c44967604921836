export * from './merge.js';
export * from './preview.js';
export * from './replay.js';
