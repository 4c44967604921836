export { readTree } from './read-tree.js';
export * from './knock-on.js';
