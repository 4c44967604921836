export { settleAbandoned } from './abandoned.js';
export type { Means } from './batch.js';
export { ExecutionModule } from './execution.module.js';
export { Journal } from './journal.js';
export { Ledger } from './ledger.js';
export { LiveSource } from './live-source.js';
export { takeTurn } from './turn.js';
export { Vault } from './vault.js';
export { WorkQueue } from './work-queue.js';
