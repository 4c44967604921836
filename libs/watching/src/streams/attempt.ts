import type { KubeObject, Snapshot } from '#contracts';
import { type Cluster, type Page, WatchCut, type WatchEvent } from '#kube';
import { CRD, type Need, metadataSuffices, takeSnapshot } from '#ownership';
import { sleep } from '#runtime';
import type { Context } from '../context.js';
import { type Backlog, eventTimes, isBefore } from './backlog.js';
import { DeletionFlood } from './deletion-flood.js';
import { Differences } from './differences.js';
import type { Draft } from './epoch.js';
import { Linger } from './linger.js';
import { checkedSize, pack } from './packing.js';
import type { Published } from './published.js';
import { HeldSlots, type Slots } from './slots.js';
import type { WatchLength } from './watch-length.js';

/** A list is requested only under a fingerprint that was read this recently. */
const FRESH_FINGERPRINT_MS = 100;
/** A short watch ended on time if it lasted this long for each second that it asked for. */
const WHOLE_SECOND_MS = 900;

/** Ends an attempt without a failure, so the stream lists again and is not blind. */
export class Relist extends Error {}

/** What the streams of one cluster share. */
export interface Source {
  readonly cluster: Cluster;
  readonly slots: Slots;
  readonly startSlots: Slots;
  /** When discovery last failed. */
  readonly failedAt: number;
  /** It may give one that was read up to `maxAgeMs` ago. */
  fingerprint(maxAgeMs?: number): Promise<string>;
  /** The cluster's kinds may have changed. */
  rediscover(): void;
}

/** A list that has ended, and the messages that say so. */
interface Listed {
  readonly version: string;
  readonly drafts: readonly Draft[];
}

/** How far the watches have come. */
interface Position {
  version: string;
  /** When the current watch began, or last delivered an event. */
  heardAt: number;
  backlog?: Backlog;
}

/** One list and the watches that follow it. It opens an epoch, unless `published` already has a list. */
export class Attempt {
  /** Its list has ended, so `published` agrees with what was handed to the bus. */
  hasListed = false;
  listed = 0;
  /** Whether `list.started` has been handed to the bus. */
  started = false;
  private readonly ending = new AbortController();
  private readonly signal = this.ending.signal;
  private readonly linger = new Linger();
  private readonly flood: DeletionFlood;
  private readonly metadataOnly: boolean;
  private fingerprint?: string;

  constructor(
    private readonly context: Context,
    private readonly source: Source,
    /** It may be replaced only by one that asks for the same list. */
    public need: Need,
    readonly published: Published,
    private readonly length: WatchLength,
    /** The last attempt failed, and the planner has been told that the stream is blind. */
    private readonly blind: boolean,
  ) {
    this.flood = new DeletionFlood(published.epoch, context.tuning, (error) => this.end(error));
    this.metadataOnly = !published.backups && metadataSuffices(need.reads);
    this.fingerprint = published.fingerprint;
  }

  /** It always ends by throwing: a `Relist`, the reason given to `end`, or what failed. */
  async run(onListed: () => void): Promise<never> {
    try {
      const held = new HeldSlots(this.signal);
      const listing = this.published.isListed ? this.listDifferences(held) : this.listWhole(held);
      const { version, drafts } = await listing.finally(() => held.end());
      const listedAt = performance.now();
      this.signal.throwIfAborted();
      [this.hasListed, this.published.fingerprint] = [true, this.fingerprint];
      await this.publish(drafts);
      this.context.counters.lists.inc({ cluster: this.source.cluster.name });
      onListed();
      return await this.watch(version, listedAt);
    } catch (error) {
      this.end(error);
      throw this.signal.reason;
    }
  }

  /** The first reason wins. `publish` checks the signal, so a page or event that arrives later cannot follow the next epoch's start. */
  end(reason: unknown): void {
    this.ending.abort(reason);
  }

  private get isIdle(): boolean {
    return this.published.changes.size === 0 && !this.need.isTimed;
  }

  private async listWhole(held: HeldSlots): Promise<Listed> {
    const { context, source } = this;
    const { changes, backups, progress, epoch } = this.published;
    const paths = [...this.need.reads.paths];
    // The process's slots are taken only once the cluster has answered, so that clusters which are down cannot use them up.
    await held.take(source.startSlots);
    const fingerprint = (this.fingerprint = await held.waitFor(source.fingerprint(FRESH_FINGERPRINT_MS)));
    if (this.blind) await this.probe(held);
    // Two watchers can overlap, and the planner follows the epoch that started last. Since the start is durable before the
    // list is requested, the list is no older than any message that the planner took from the other watcher.
    this.signal.throwIfAborted();
    const startedAt = context.now();
    this.started = true;
    await epoch.publish([{ type: 'dev.gleaner.list.started', time: startedAt, data: { fingerprint, paths } }]);
    const { version, requestedAt } = await this.read(held, (items, snapshots, time) => {
      for (const object of snapshots) changes.note(object);
      context.counters.listed.inc({ cluster: source.cluster.name }, items.length);
      return [
        ...pack(snapshots).map((objects): Draft => ({ type: 'dev.gleaner.list.page', time, data: { objects } })),
        ...(backups?.ofObjects(items, time) ?? []),
      ];
    });
    progress.listed(startedAt);
    const data = { count: this.listed, paths, requestedAt: new Date(requestedAt).toISOString() };
    return { version, drafts: [{ type: 'dev.gleaner.list.finished', time: context.now(), data }] };
  }

  /** One message holds all differences, so a list that breaks off has said nothing. */
  private async listDifferences(held: HeldSlots): Promise<Listed> {
    const { context, source } = this;
    const { changes, backups, progress } = this.published;
    const differences = new Differences(changes, this.need.reads.paths);
    const checkFit = (): void => {
      if (!differences.fitOneMessage) throw new Relist('too much has changed for one message');
    };
    await held.take(source.slots);
    await this.checkFingerprint(held);
    const { version, requestedAt } = await this.read(held, (items, snapshots, time) => {
      differences.add(snapshots);
      checkFit();
      return backups?.ofObjects(items, time) ?? [];
    });
    differences.finish();
    checkFit();
    const [time, { objects, gone, digest }] = [context.now(), differences];
    const drafts = backups?.afterList(gone, time) ?? [];
    if (differences.count === 0 && this.isIdle) return { version, drafts };
    const data = { startedAt: new Date(requestedAt).toISOString(), objects, gone, digest: digest.text };
    drafts.unshift(...progress.flush(), { type: 'dev.gleaner.list.repeated', time, data });
    progress.listed(requestedAt);
    context.counters.listed.inc({ cluster: source.cluster.name }, objects.length);
    return { version, drafts };
  }

  /** Reads a list to its end, and publishes what `take` makes of each page. */
  private async read(
    held: HeldSlots,
    take: (items: readonly KubeObject[], snapshots: Snapshot[], time: number) => Draft[],
  ): Promise<{ version: string; requestedAt: number }> {
    const { context, source } = this;
    await held.take(source.slots, context.processSlots);
    await this.checkFingerprint(held);
    const requestedAt = context.now();
    let version: string | undefined;
    for await (const { items, resourceVersion } of this.pages(held)) {
      version ??= resourceVersion;
      const time = context.now();
      const snapshots = items.map((item) => this.snapshotOf(item));
      await this.publish(take(items, snapshots, time));
      this.listed += items.length;
    }
    if (version === undefined) throw new Error(`the list of ${this.need.kind.kind} ended without a page`);
    return { version, requestedAt };
  }

  /** If the cluster was replaced meanwhile, its list under the old fingerprint would show every owner as deleted. */
  private async checkFingerprint(held: HeldSlots): Promise<void> {
    if (this.fingerprint !== (await held.waitFor(this.source.fingerprint(FRESH_FINGERPRINT_MS))))
      throw new Relist('another cluster now answers under this name');
  }

  private pages(held: HeldSlots): AsyncIterable<Page> {
    const { context, source, signal, need, metadataOnly, fingerprint } = this;
    const pages = source.cluster.list(need.kind, { metadataOnly, signal, fingerprint });
    return whileHolding(pages, held, [source.slots, context.processSlots]);
  }

  /** Tries a first page, so that a list which keeps failing does not open an epoch each time. */
  private async probe(held: HeldSlots): Promise<void> {
    for await (const { items } of this.pages(held)) return void pack(items.map((item) => this.snapshotOf(item)));
  }

  private async watch(listed: string, listedAt: number): Promise<never> {
    const { context, source, signal, length } = this;
    const { tuning } = context;
    const position: Position = { version: listed, heardAt: listedAt };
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
        const { isSilent, wasPinged } = cut;
        if (!length.cut({ isSilent, wasPinged, quietMs: endedAt - position.heardAt }, endedAt)) throw cut;
        context.log.debug({ cluster: source.cluster.name, kind: this.need.kind.kind, why: cut.message }, 'resuming');
        // The connection may have broken long before this error: a machine that was down resets it only when it is back.
        isInDoubt = isSilent || source.failedAt > position.heardAt;
        watchedUntil = isInDoubt ? position.heardAt : endedAt;
        if ((await source.fingerprint()) !== this.fingerprint)
          throw new Relist('another cluster now answers under this name');
      } else {
        length.worked();
        watchedUntil = endedAt;
        isInDoubt = endedAt - startedAt < (seconds ? seconds * WHOLE_SECOND_MS : tuning.wholeWatchMs);
        // A watch that ended at once may not have delivered the backlog.
        if (!isInDoubt || endedAt - startedAt >= tuning.steadyMs) position.backlog = undefined;
        if (!position.backlog) this.noteQuiet(context.now());
      }
      await sleep(Math.max(0, startedAt + tuning.watchGapMs - performance.now()), signal);
    }
  }

  /** Publishes one watch's events, and advances `position`. Returns the error if the connection broke. */
  private async follow(position: Position, seconds: number | undefined): Promise<WatchCut | undefined> {
    const { context, source, signal, metadataOnly, fingerprint } = this;
    const [{ kind }, { backups, progress }] = [this.need, this.published];
    const options = { metadataOnly, seconds, signal, fingerprint };
    try {
      for await (const events of source.cluster.watch(kind, position.version, options)) {
        // What is noted below must be handed to the bus too, since the next list is compared with it.
        signal.throwIfAborted();
        const time = context.now();
        position.heardAt = performance.now();
        this.length.worked();
        const timeOf = eventTimes(events, time, position.backlog);
        const drafts = events.flatMap((event) => this.draftOf(event, timeOf(event)) ?? []);
        if (kind.kind === CRD && events.some(({ type }) => type !== 'BOOKMARK')) source.rediscover();
        const last = drafts.at(-1);
        if (last) progress.changed(last.time);
        const all = [...(backups?.ofEvents(events, time) ?? []), ...drafts];
        if (this.need.isUrgent || !this.flood.holds(all)) await this.publish(all);
        if (events.some(({ type }) => type === 'BOOKMARK')) this.noteQuiet(time);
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
    const options = { metadataOnly: true, pageSize: 1, signal: this.signal, fingerprint: this.fingerprint };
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
      this.published.changes.forget(object);
      draft = { type: 'dev.gleaner.object.deleted', time, data: { object } };
    } else {
      const change = this.published.changes.note(object);
      if (!change) return undefined;
      draft =
        change.type === 'relabeled'
          ? { type: 'dev.gleaner.object.relabeled', time, data: { object, before: change.before, after: change.after } }
          : { type: `dev.gleaner.object.${change.type}`, time, data: { object } };
    }
    checkedSize(object, draft.data);
    return draft;
  }

  private noteQuiet(time: number): void {
    this.signal.throwIfAborted();
    const { epoch, progress } = this.published;
    epoch.publishSoon(progress.heard(time, this.isIdle));
  }

  private snapshotOf(raw: KubeObject): Snapshot {
    return takeSnapshot(raw, this.need.kind, this.need.reads);
  }

  private async publish(drafts: readonly Draft[]): Promise<void> {
    this.signal.throwIfAborted();
    if (drafts.length === 0) return;
    const startedAt = performance.now();
    await this.published.epoch.publish(drafts);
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
