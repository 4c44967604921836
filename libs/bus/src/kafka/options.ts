import type { Log } from '#runtime';

export interface KafkaBusOptions {
  /** Each is `HOST:PORT`. */
  readonly brokers: readonly string[];
  readonly clientId: string;
  readonly log: Log;
  /** Without `commit`, the group starts from the beginning each time that it joins, also after an outage. */
  readonly group: { readonly id: string; readonly commit: boolean };
}
