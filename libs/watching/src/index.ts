export { Watcher } from './watcher.js';
export { WatchingModule, type WatchingOptions } from './watching.module.js';
