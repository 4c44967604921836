import type { Restore } from '#contracts';
import type { ClusterFlags } from '#kube';

/** What a command must do itself when it has opened the data folder, since no Gleaner runs. */
export interface Local {
  /** Gives a function that restores what it can of a request. */
  restorer(flags: ClusterFlags): Promise<(restore: Restore) => Promise<void>>;
  /** Gives a function that carries out the open requests to remove a finalizer. */
  unsticker(flags: ClusterFlags): Promise<() => Promise<void>>;
}

export interface Answered {
  readonly status: number;
  readonly text: string;
  readonly retryAfter?: string;
}

export interface Transport {
  /** Absent when a Gleaner is running behind it. */
  readonly local?: Local;
  send(method: 'GET' | 'POST', path: string, body?: object): Promise<Answered>;
  close(): Promise<void>;
}
