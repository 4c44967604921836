import type { KubeObject, Snapshot } from '#contracts';
import { type Cluster, type Page, WatchCut, type WatchEvent } from '#kube';
import { CRD, type Need, metadataSuffices, takeSnapshot } from '#ownership';
import { sleep } from '#runtime';
import { type Backlog, dating, isBefore } from './backlog.js';
import type { Context } from './context.js';
import { type Draft, Epoch } from './epoch.js';
import { Gathering } from './gathering.js';
import { checkedSize, pack } from './packing.js';
import { Seen } from './seen.js';
import { type Slots, Turn } from './slots.js';
import type { WatchLength } from './watch-length.js';

/** A fingerprint is read again when the wait for the bus and a slot was longer. */
const FRESH_FINGERPRINT_MS = 100;
/** A short watch ended on time if it lasted this long for each second that it asked for. */
const WHOLE_SECOND_MS = 900;

/** Ends an attempt that did not fail. */
export class Relist extends Error {}

/** What the streams of one cluster share. */
export interface Source {
  readonly cluster: Cluster;
  readonly slots: Slots;
  /** When a reading of the cluster's kinds last failed. */
  readonly failedAt: number;
  fingerprint(): Promise<string>;
  /** The cluster's kinds may have changed. */
  rediscover(): void;
}

interface Listed {
  readonly version: string;
  readonly fingerprint: string;
}

/** How far the watches have come. */
interface Place {
  version: string;
  /** When the present watch began, or last brought something. */
  heardAt: number;
  backlog?: Backlog;
}

/** One list and the watches that follow it, as one epoch. */
export class Attempt {
  readonly epoch: Epoch;
  /** Until `list.finished` is on its way. */
  listing = true;
  listed = 0;
  /** Whether it has opened its epoch. */
  started = false;
  private readonly ending = new AbortController();
  private readonly signal = this.ending.signal;
  private readonly seen = new Seen();
  private readonly gathering = new Gathering();
  private progressAt = 0;

  constructor(
    private readonly context: Context,
    private readonly source: Source,
    private readonly need: Need,
    private readonly length: WatchLength,
    /** The last attempt failed, and the planner knows. */
    private readonly blind: boolean,
  ) {
    this.epoch = new Epoch(context, source.cluster.name, need.kind.kind);
  }

  /** It always ends by throwing: a `Relist`, the reason given to `end`, or what failed. */
  async run(onListed: () => void): Promise<never> {
    try {
      const listed = await this.list();
      const listedAt = performance.now();
      this.listing = false;
      const data = { count: this.listed, paths: [...this.need.reads.paths] };
      await this.publish([{ type: 'dev.gleaner.list.finished', time: this.context.now(), data }]);
      this.context.counters.lists.inc({ cluster: this.source.cluster.name });
      onListed();
      return await this.watch(listed, listedAt);
    } catch (error) {
      this.listing = false;
      this.end(error);
      throw this.signal.reason;
    }
  }

  /** From now on it publishes nothing. */
  end(reason: unknown): void {
    this.ending.abort(reason);
  }

  private async list(): Promise<Listed> {
    const { context, source, signal } = this;
    const { kind, reads } = this.need;
    const turn = new Turn(signal);
    try {
      // Only a cluster that has just answered gets one of the process's slots.
      await turn.take(source.slots);
      const fingerprint = await turn.waitFor(source.fingerprint());
      const readAt = performance.now();
      if (this.blind) await this.probe(turn);
      // The start is durable before the list is asked for, so the list is no older than another watcher's last word.
      const data = { fingerprint, paths: [...reads.paths] };
      this.started = true;
      await this.publish([{ type: 'dev.gleaner.list.started', time: context.now(), data }]);
      await turn.take(source.slots, context.processSlots);
      const old = performance.now() - readAt > FRESH_FINGERPRINT_MS;
      if (old && fingerprint !== (await turn.waitFor(source.fingerprint())))
        throw new Relist('another cluster answers');

      let version: string | undefined;
      for await (const { items, resourceVersion } of this.pages(turn)) {
        const time = context.now();
        version ??= resourceVersion;
        const snapshots = items.map((item) => this.snapshotOf(item));
        for (const object of snapshots) this.seen.note(object);
        await this.publish(
          pack(snapshots).map((objects) => ({ type: 'dev.gleaner.list.page', time, data: { objects } })),
        );
        this.listed += items.length;
        context.counters.listed.inc({ cluster: source.cluster.name }, items.length);
      }
      if (version === undefined) throw new Error(`the list of ${kind.kind} ended without a page`);
      return { version, fingerprint };
    } finally {
      turn.end();
    }
  }

  private pages(turn: Turn): AsyncIterable<Page> {
    const { context, source, signal, need } = this;
    const pages = source.cluster.list(need.kind, { metadataOnly: metadataSuffices(need.reads), signal });
    return inTurn(pages, turn, [source.slots, context.processSlots]);
  }

  /** Tries a first page, so that a list which keeps failing does not open an epoch each time. */
  private async probe(turn: Turn): Promise<void> {
    for await (const { items } of this.pages(turn)) return void pack(items.map((item) => this.snapshotOf(item)));
  }

  private async watch(listed: Listed, listedAt: number): Promise<never> {
    const { context, source, signal, length } = this;
    const { tuning } = context;
    const place: Place = { version: listed.version, heardAt: listedAt };
    this.progressAt = performance.now();
    // Up to `watchedUntil`, all that happened has arrived.
    for (let [watchedUntil, isInDoubt] = [listedAt, false]; ;) {
      signal.throwIfAborted();
      if (isInDoubt || performance.now() - watchedUntil > tuning.unwatchedMs) {
        const version = await this.checkReached(place.version);
        const gapMs = performance.now() - watchedUntil;
        if (gapMs > tuning.longestHoldMs)
          place.backlog = { since: Math.floor(place.backlog?.since ?? context.now() - gapMs), version };
      }
      const startedAt = (place.heardAt = performance.now());
      const ms = length.ms(startedAt);
      const seconds = ms && Math.max(1, Math.floor(ms / 1000));
      const cut = await this.follow(place, seconds);
      const endedAt = performance.now();
      if (cut) {
        if (!length.cut({ isSilent: cut.isSilent, quietMs: endedAt - place.heardAt }, endedAt)) throw cut;
        context.log.debug({ cluster: source.cluster.name, kind: this.need.kind.kind, why: cut.message }, 'resuming');
        // A cut can show late: when a machine that had died comes back and resets the connection.
        isInDoubt = cut.isSilent || source.failedAt > place.heardAt;
        watchedUntil = isInDoubt ? place.heardAt : endedAt;
        if ((await source.fingerprint()) !== listed.fingerprint) throw new Relist('another cluster answers');
      } else {
        length.worked();
        [watchedUntil, place.backlog] = [endedAt, undefined];
        isInDoubt = endedAt - startedAt < (seconds ? seconds * WHOLE_SECOND_MS : tuning.wholeWatchMs);
        await this.publish(this.progress(context.now()));
      }
      await sleep(Math.max(0, startedAt + tuning.watchGapMs - performance.now()), signal);
    }
  }

  /** Publishes what one watch brings, and moves `place` on. Gives the cut, unless the server ended it. */
  private async follow(place: Place, seconds: number | undefined): Promise<WatchCut | undefined> {
    const { context, source, signal } = this;
    const { kind, reads } = this.need;
    const options = { metadataOnly: metadataSuffices(reads), seconds, signal };
    try {
      for await (const events of source.cluster.watch(kind, place.version, options)) {
        const time = context.now();
        place.heardAt = performance.now();
        this.length.worked();
        const timeOf = dating(events, time, place.backlog);
        const drafts = events.flatMap((event) => this.draftOf(event, timeOf(event)) ?? []);
        if (kind.kind === CRD && events.some(({ type }) => type !== 'BOOKMARK')) source.rediscover();
        const progress = events.some(({ type }) => type === 'BOOKMARK') ? this.progress(time) : [];
        await this.publish([...drafts, ...progress]);
        for (const { type } of drafts)
          context.counters.events.inc({ cluster: source.cluster.name, type: type.slice(type.lastIndexOf('.') + 1) });
        place.version = events.at(-1)?.resourceVersion ?? place.version;
        if (place.backlog && isBefore(place.backlog.version, place.version)) place.backlog = undefined;
        const pauseMs = this.gathering.after(drafts.length, performance.now());
        if (pauseMs > 0) await sleep(pauseMs, signal);
      }
      return undefined;
    } catch (error) {
      if (error instanceof WatchCut) return error;
      throw error;
    }
  }

  /** Gives the present version. A watch from one that a restored etcd has not reached would hang in silence. */
  private async checkReached(version: string): Promise<string> {
    const options = { metadataOnly: true, pageSize: 1, signal: this.signal };
    for await (const { resourceVersion } of this.source.cluster.list(this.need.kind, options)) {
      if (isBefore(resourceVersion, version)) throw new Relist('the cluster has gone back in time');
      return resourceVersion;
    }
    return version;
  }

  private draftOf(event: WatchEvent, time: number): Draft | undefined {
    if (event.type === 'BOOKMARK') return undefined;
    const object = this.snapshotOf(event.object);
    let draft: Draft;
    if (event.type === 'DELETED') {
      this.seen.forget(object);
      draft = { type: 'dev.gleaner.object.deleted', time, data: { object } };
    } else {
      const change = this.seen.note(object);
      if (!change) return undefined;
      draft =
        change.type === 'relabeled'
          ? { type: 'dev.gleaner.object.relabeled', time, data: { object, before: change.before, after: change.after } }
          : { type: `dev.gleaner.object.${change.type}`, time, data: { object } };
    }
    checkedSize(object, draft.data);
    return draft;
  }

  private progress(time: number): Draft[] {
    if (performance.now() - this.progressAt < this.context.tuning.progressMs) return [];
    this.progressAt = performance.now();
    return [{ type: 'dev.gleaner.stream.progress', time, data: {} }];
  }

  private snapshotOf(raw: KubeObject): Snapshot {
    return takeSnapshot(raw, this.need.kind, this.need.reads);
  }

  private async publish(drafts: readonly Draft[]): Promise<void> {
    this.signal.throwIfAborted();
    if (drafts.length === 0) return;
    const startedAt = performance.now();
    await this.epoch.publish(drafts);
    if (performance.now() - startedAt > this.context.tuning.longestHoldMs) throw new Relist('the bus held it up');
    this.signal.throwIfAborted();
  }
}

/** Asks for each page only while it holds the slots. */
async function* inTurn<T>(pages: AsyncIterable<T>, turn: Turn, slots: Slots[]): AsyncGenerator<T> {
  const iterator = pages[Symbol.asyncIterator]();
  try {
    for (;;) {
      await turn.take(...slots);
      const result = await turn.waitFor(iterator.next());
      if (result.done) return;
      yield result.value;
    }
  } finally {
    await iterator.return?.();
  }
}
