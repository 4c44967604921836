export { TUNING, type Tuning } from './tuning.js';
export { Watcher, type WatcherOptions } from './watcher.js';
export { WatchingModule } from './watching.module.js';
