import type { Clusters } from '#kube';
import type { Database } from '#store';
import type { BackupCipher } from '#runtime';
import type { Ledger } from './deleting/ledger.js';

/** What all of an executor's work depends on. */
export interface ExecutorContext {
  readonly clusters: Clusters;
  readonly database: Database;
  readonly ledger: Ledger;
  readonly cipher: BackupCipher;
  /** A monotonic clock. */
  readonly elapsedMs: () => number;
}
