import type { Notice } from '#contracts';

export interface Letter {
  /** The same on every attempt. */
  readonly id: string;
  /** When the occasion was noted. */
  readonly time: Date;
  readonly notice: Notice;
}

/** `withheld`: it must not be sent after all. `dropped`: no further attempt could succeed. */
export type Delivery =
  | { readonly outcome: 'sent' | 'withheld' }
  | { readonly outcome: 'failed' | 'dropped'; readonly cause: string; readonly retryAfterMs?: number };

/** A way to tell. */
export interface Channel {
  readonly name: 'webhook' | 'event';
  /** For each receiver. More become a summary. */
  readonly mostPerMinute: number;
  /** What happened this shortly before the channel's first start is still news. */
  readonly lateStartMs: number;
  /** With it, each of these clusters receives its own plans. Without, one receiver gets all, and blindness too. */
  clusters?(): readonly string[];
  send(letter: Letter, receiver: string): Promise<Delivery>;
}
