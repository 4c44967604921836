export * from './rationing.js';
export * from './wording.js';
