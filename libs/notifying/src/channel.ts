import type { Notification } from '#contracts';
import type { Audience } from './receivers/audience.js';

export interface Envelope {
  /** The same on every attempt. */
  readonly id: string;
  /** When it was queued. */
  readonly time: Date;
  readonly notification: Notification;
}

/** `withheld`: it must not be sent after all. `dropped`: no further attempt could succeed. */
export type Delivery =
  | { readonly outcome: 'sent' | 'withheld' }
  | { readonly outcome: 'failed' | 'dropped'; readonly cause: string; readonly retryAfterMs?: number };

/** A way to send notifications. */
export interface Channel {
  readonly name: 'webhook' | 'event';
  /** For each receiver. More become a summary. There may be as many warnings of expiries again, and more of those wait. */
  readonly mostPerMinute: number;
  /** When the channel first starts, it still sends what happened up to this long before. */
  readonly lateStartMs: number;
  /** With it, this process tells only of these clusters' plans. Without, it tells of all plans, and of blind clusters too. */
  clusters?(): readonly string[];
  /** The receivers that hear of anything in a cluster. */
  audiencesIn(cluster: string): readonly Audience[];
  /** Whether this process can send to the receiver. */
  serves(receiver: string): boolean;
  send(envelope: Envelope, receiver: string): Promise<Delivery>;
}
