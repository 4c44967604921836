import type { KubeObject, Snapshot } from '#contracts';
import { type Cluster, type Page, WatchCut, type WatchEvent } from '#kube';
import { CRD, type Need, metadataSuffices, takeSnapshot } from '#ownership';
import { sleep } from '#runtime';
import type { Context } from '../context.js';
import { type Backlog, eventTimes, isBefore } from './backlog.js';
import { ChangeTracker } from './change-tracker.js';
import { type Draft, Epoch } from './epoch.js';
import { Linger } from './linger.js';
import { OwnerBackups } from './owner-backups.js';
import { checkedSize, pack } from './packing.js';
import { HeldSlots, type Slots } from './slots.js';
import type { WatchLength } from './watch-length.js';

/** The fingerprint is read again if the list had to wait longer than this for the bus and a slot. */
const FRESH_FINGERPRINT_MS = 100;
/** A short watch ended on time if it lasted this long for each second that it asked for. */
const WHOLE_SECOND_MS = 900;

/** Ends an attempt without a failure, so the stream lists again and is not blind. */
export class Relist extends Error {}

/** What the streams of one cluster share. */
export interface Source {
  readonly cluster: Cluster;
  readonly slots: Slots;
  /** When discovery last failed. */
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
interface Position {
  version: string;
  /** When the current watch began, or last delivered an event. */
  heardAt: number;
  backlog?: Backlog;
}

/** One list and the watches that follow it, as one epoch. */
export class Attempt {
  readonly epoch: Epoch;
  /** True until `list.finished` is handed to the bus. */
  listing = true;
  listed = 0;
  /** Whether `list.started` has been handed to the bus. */
  started = false;
  private readonly ending = new AbortController();
  private readonly signal = this.ending.signal;
  private readonly changes = new ChangeTracker();
  private readonly linger = new Linger();
  private readonly backups?: OwnerBackups;
  private readonly metadataOnly: boolean;
  private progressAt = 0;

  constructor(
    private readonly context: Context,
    private readonly source: Source,
    private readonly need: Need,
    private readonly length: WatchLength,
    /** The last attempt failed, and the planner has been told that the stream is blind. */
    private readonly blind: boolean,
  ) {
    this.epoch = new Epoch(context, source.cluster.name, need.kind.kind);
    this.backups =
      context.cipher && need.backups && new OwnerBackups(context.cipher, source.cluster.name, need, context.log);
    this.metadataOnly = !this.backups && metadataSuffices(need.reads);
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

  /** The first reason wins. `publish` checks the signal, so a page or event that arrives later cannot follow the next epoch's start. */
  end(reason: unknown): void {
    this.ending.abort(reason);
  }

  private async list(): Promise<Listed> {
    const { context, source, signal } = this;
    const { kind, reads } = this.need;
    const held = new HeldSlots(signal);
    try {
      // The process's slots are taken only once the cluster has answered, so that clusters which are down cannot use them up.
      await held.take(source.slots);
      const fingerprint = await held.waitFor(source.fingerprint());
      const readAt = performance.now();
      if (this.blind) await this.probe(held);
      // Two watchers can overlap, and the planner follows the epoch that started last. Since the start is durable before the
      // list is requested, the list is no older than any message that the planner took from the other watcher.
      const data = { fingerprint, paths: [...reads.paths] };
      this.started = true;
      await this.publish([{ type: 'dev.gleaner.list.started', time: context.now(), data }]);
      await held.take(source.slots, context.processSlots);
      const old = performance.now() - readAt > FRESH_FINGERPRINT_MS;
      // If the cluster was replaced meanwhile, its list under the old fingerprint would show every owner as deleted.
      if (old && fingerprint !== (await held.waitFor(source.fingerprint())))
        throw new Relist('another cluster now answers under this name');

      let version: string | undefined;
      for await (const { items, resourceVersion } of this.pages(held)) {
        const time = context.now();
        version ??= resourceVersion;
        const snapshots = items.map((item) => this.snapshotOf(item));
        for (const object of snapshots) this.changes.note(object);
        await this.publish([
          ...pack(snapshots).map((objects): Draft => ({ type: 'dev.gleaner.list.page', time, data: { objects } })),
          ...(this.backups?.ofObjects(items, time) ?? []),
        ]);
        this.listed += items.length;
        context.counters.listed.inc({ cluster: source.cluster.name }, items.length);
      }
      if (version === undefined) throw new Error(`the list of ${kind.kind} ended without a page`);
      return { version, fingerprint };
    } finally {
      held.end();
    }
  }

  private pages(held: HeldSlots): AsyncIterable<Page> {
    const { context, source, signal, need, metadataOnly } = this;
    const pages = source.cluster.list(need.kind, { metadataOnly, signal });
    return whileHolding(pages, held, [source.slots, context.processSlots]);
  }

  /** Tries a first page, so that a list which keeps failing does not open an epoch each time. */
  private async probe(held: HeldSlots): Promise<void> {
    for await (const { items } of this.pages(held)) return void pack(items.map((item) => this.snapshotOf(item)));
  }

  private async watch(listed: Listed, listedAt: number): Promise<never> {
    const { context, source, signal, length } = this;
    const { tuning } = context;
    const position: Position = { version: listed.version, heardAt: listedAt };
    this.progressAt = performance.now();
    // Every change up to `watchedUntil` has arrived. `isInDoubt`: the server may have restarted since, perhaps on an older etcd.
    for (let [watchedUntil, isInDoubt] = [listedAt, false]; ;) {
      signal.throwIfAborted();
      if (isInDoubt || performance.now() - watchedUntil > tuning.unwatchedMs) {
        const version = await this.checkReached(position.version);
        const gapMs = performance.now() - watchedUntil;
        if (gapMs > tuning.longestHoldMs)
          position.backlog = { since: Math.floor(position.backlog?.since ?? context.now() - gapMs), version };
      }
      const startedAt = (position.heardAt = performance.now());
      const ms = length.ms(startedAt);
      const seconds = ms && Math.max(1, Math.floor(ms / 1000));
      const cut = await this.follow(position, seconds);
      const endedAt = performance.now();
      if (cut) {
        if (!length.cut({ isSilent: cut.isSilent, quietMs: endedAt - position.heardAt }, endedAt)) throw cut;
        context.log.debug({ cluster: source.cluster.name, kind: this.need.kind.kind, why: cut.message }, 'resuming');
        // The connection may have broken long before this error: a machine that was down resets it only when it is back.
        isInDoubt = cut.isSilent || source.failedAt > position.heardAt;
        watchedUntil = isInDoubt ? position.heardAt : endedAt;
        if ((await source.fingerprint()) !== listed.fingerprint)
          throw new Relist('another cluster now answers under this name');
      } else {
        length.worked();
        [watchedUntil, position.backlog] = [endedAt, undefined];
        isInDoubt = endedAt - startedAt < (seconds ? seconds * WHOLE_SECOND_MS : tuning.wholeWatchMs);
        await this.publish(this.progress(context.now()));
      }
      await sleep(Math.max(0, startedAt + tuning.watchGapMs - performance.now()), signal);
    }
  }

  /** Publishes one watch's events, and advances `position`. Returns the error if the connection broke. */
  private async follow(position: Position, seconds: number | undefined): Promise<WatchCut | undefined> {
    const { context, source, signal, metadataOnly } = this;
    const { kind } = this.need;
    const options = { metadataOnly, seconds, signal };
    try {
      for await (const events of source.cluster.watch(kind, position.version, options)) {
        const time = context.now();
        position.heardAt = performance.now();
        this.length.worked();
        const timeOf = eventTimes(events, time, position.backlog);
        const drafts = events.flatMap((event) => this.draftOf(event, timeOf(event)) ?? []);
        if (kind.kind === CRD && events.some(({ type }) => type !== 'BOOKMARK')) source.rediscover();
        const progress = events.some(({ type }) => type === 'BOOKMARK') ? this.progress(time) : [];
        await this.publish([...(this.backups?.ofEvents(events, time) ?? []), ...drafts, ...progress]);
        for (const { type } of drafts)
          context.counters.events.inc({ cluster: source.cluster.name, type: type.slice(type.lastIndexOf('.') + 1) });
        // Only after the publish, so that a resumed watch skips nothing.
        position.version = events.at(-1)?.resourceVersion ?? position.version;
        if (position.backlog && isBefore(position.backlog.version, position.version)) position.backlog = undefined;
        const pauseMs = this.linger.after(drafts.length, performance.now());
        if (pauseMs > 0) await sleep(pauseMs, signal);
      }
      return undefined;
    } catch (error) {
      if (error instanceof WatchCut) return error;
      throw error;
    }
  }

  /** Returns the current resourceVersion. After a restore of etcd, a watch from a later version would hang without an error. */
  private async checkReached(version: string): Promise<string> {
    const options = { metadataOnly: true, pageSize: 1, signal: this.signal };
    for await (const { resourceVersion } of this.source.cluster.list(this.need.kind, options)) {
      if (isBefore(resourceVersion, version))
        throw new Relist('the resourceVersion went backwards, as after a restore of etcd');
      return resourceVersion;
    }
    return version;
  }

  private draftOf(event: WatchEvent, time: number): Draft | undefined {
    if (event.type === 'BOOKMARK') return undefined;
    const object = this.snapshotOf(event.object);
    let draft: Draft;
    if (event.type === 'DELETED') {
      this.changes.forget(object);
      draft = { type: 'dev.gleaner.object.deleted', time, data: { object } };
    } else {
      const change = this.changes.note(object);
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
    // Events are dated when they are read. Those that queued up during a long publish would be dated too late.
    if (performance.now() - startedAt > this.context.tuning.longestHoldMs) throw new Relist('publishing took too long');
    this.signal.throwIfAborted();
  }
}

/** Requests each page only while holding the slots, which a slow page may have lost. */
async function* whileHolding<T>(pages: AsyncIterable<T>, held: HeldSlots, slots: Slots[]): AsyncGenerator<T> {
  const iterator = pages[Symbol.asyncIterator]();
  try {
    for (;;) {
      await held.take(...slots);
      const result = await held.waitFor(iterator.next());
      if (result.done) return;
      yield result.value;
    }
  } finally {
    await iterator.return?.();
  }
}
