import type { EventMessage, UrgentMessage } from '#contracts';
import type { BackupCipher, Log, Metrics } from '#runtime';
import type { Gatherer } from './streams/gatherer.js';
import type { Slots } from './streams/slots.js';
import type { Tuning } from './tuning.js';

type Counter<Label extends string> = { inc(labels: Record<Label, string>, by?: number): void };

export interface Counters {
  readonly lists: Counter<'cluster'>;
  readonly listed: Counter<'cluster'>;
  readonly events: Counter<'cluster' | 'type'>;
  readonly failures: Counter<'cluster'>;
}

export const createCounters = (metrics: Metrics): Counters => ({
  lists: metrics.counter('watcher_lists_total', 'Lists that finished.', ['cluster']),
  listed: metrics.counter('watcher_listed_objects_total', 'Objects published in lists.', ['cluster']),
  events: metrics.counter('watcher_events_total', 'Changes to objects that were published.', ['cluster', 'type']),
  failures: metrics.counter('watcher_failures_total', 'Discoveries, lists and watches that failed.', ['cluster']),
});

/** What all clusters and streams of one watcher share. */
export interface Context {
  readonly watcher: string;
  readonly publish: (messages: readonly EventMessage[]) => Promise<void>;
  /** Events are waiting, and the bus has taken none for a while. */
  readonly isStalled: () => boolean;
  /** On the heartbeats' topic, where nothing waits behind a list. */
  readonly publishUrgent: (messages: readonly UrgentMessage[]) => Promise<void>;
  readonly gatherer: Gatherer;
  /** The time that messages carry. Intervals use the monotonic clock instead. */
  readonly now: () => number;
  /** Without it, no owner is backed up. */
  readonly cipher?: BackupCipher;
  readonly log: Log;
  readonly counters: Counters;
  readonly tuning: Tuning;
  readonly processSlots: Slots;
}
