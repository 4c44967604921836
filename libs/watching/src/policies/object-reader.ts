import { randomUUID } from 'node:crypto';
import { type UrgentMessage, type KindInfo, type KubeObject, messageOf } from '#contracts';
import { type Cluster, WatchCut } from '#kube';
import { uidOf } from '#ownership';
import { WakeSignal, backoffMs, sleep } from '#runtime';
import type { Context } from '../context.js';
import { editionOf } from './policy-objects.js';

/** One list of the objects. */
export interface Reading {
  readonly cluster: string;
  readonly watcher: string;
  readonly fingerprint: string;
  readonly reading: string;
}

/** `version` is the list's resourceVersion. Without one there is nothing to watch. */
export interface Listed {
  readonly objects: readonly KubeObject[];
  readonly version?: string;
}

/** Publishes the objects of one of Gleaner's own kinds: a whole list after each change that a watch shows. */
export abstract class ObjectReader {
  protected abstract readonly resource: KindInfo;
  /** What the objects are called, and what follows while they cannot be read. */
  protected abstract readonly words: { plural: string; meanwhile: string };
  protected readonly from: { cluster: string; watcher: string };
  private readonly closing = new AbortController();
  private readonly changed = new WakeSignal();
  /** By UID, as last listed. */
  private editions = new Map<string, string>();
  /** That of the last list. */
  private fingerprint?: string;
  private watching = false;
  private problem?: string;

  constructor(
    protected readonly context: Context,
    readonly cluster: Cluster,
  ) {
    this.from = { cluster: cluster.name, watcher: context.watcher };
  }

  start(): void {
    void this.keepListing();
  }

  /** Has it list again now. */
  wake(): void {
    this.changed.wake();
  }

  close(): void {
    this.closing.abort();
  }

  protected abstract fetch(): Promise<Listed>;
  protected abstract started(reading: Reading): UrgentMessage;
  protected abstract listed(reading: Reading, listed: Listed): UrgentMessage;
  protected abstract deleted(uids: string[]): UrgentMessage | undefined;
  protected abstract unreadable(reason: string): UrgentMessage;

  protected async listAtMost(limit: number): Promise<Listed> {
    const objects: KubeObject[] = [];
    let version = '';
    const options = { metadataOnly: false, signal: this.closing.signal, fingerprint: this.fingerprint };
    for await (const page of this.cluster.list(this.resource, options)) {
      version = page.resourceVersion;
      if (objects.push(...page.items) > limit)
        throw new Error(`there are over ${limit} ${this.resource.kind.split('.')[0]} objects; combine some`);
    }
    return { objects, version };
  }

  private async publish(each: UrgentMessage | undefined): Promise<void> {
    this.closing.signal.throwIfAborted();
    if (each) await this.context.publishUrgent([each]);
  }

  private async keepListing(): Promise<void> {
    const { signal } = this.closing;
    const { policyGapMs, policyRelistMs, discoveryMs } = this.context.tuning;
    for (let failures = 0; !signal.aborted;) {
      let pause = policyRelistMs;
      try {
        const version = await this.list();
        if (version === undefined) pause = discoveryMs;
        else if (!this.watching) void this.watch(version);
        [failures, this.problem] = [0, undefined];
      } catch (error) {
        if (signal.aborted) return;
        await this.report(error);
        pause = backoffMs(failures++);
      }
      await sleep(policyGapMs, signal);
      await this.changed.wait(Math.max(0, pause - policyGapMs), signal);
    }
  }

  private async list(): Promise<Listed['version']> {
    const { cluster } = this;
    this.fingerprint = await cluster.fingerprint();
    const reading = { ...this.from, fingerprint: this.fingerprint, reading: randomUUID() };
    // As with a stream, the start is durable before the list is requested, so an older list cannot replace a newer one.
    await this.publish(this.started(reading));
    const listed = await this.fetch();
    // Checked on both sides of the list, so that another cluster's objects are never published under this fingerprint.
    if ((await cluster.fingerprint()) !== reading.fingerprint)
      throw new Error(`another cluster took this name while the ${this.words.plural} were listed`);
    this.editions = new Map(listed.objects.map((object) => [uidOf(object), editionOf(object)]));
    await this.publish(this.listed(reading, listed));
    return listed.version;
  }

  /** Runs beside the list loop, and wakes it. */
  private async watch(version: string): Promise<void> {
    const { signal } = this.closing;
    const { log, tuning } = this.context;
    const startedAt = performance.now();
    this.watching = true;
    try {
      const options = { metadataOnly: true, signal, fingerprint: this.fingerprint };
      for await (const events of this.cluster.watch(this.resource, version, options)) {
        const seen = events.filter((event) => event.type !== 'BOOKMARK');
        const uids = seen.filter(({ type }) => type === 'DELETED').map(({ object }) => uidOf(object));
        if (uids.length > 0) await this.publish(this.deleted(uids));
        const edited = seen.some(({ object }) => this.editions.get(uidOf(object)) !== editionOf(object));
        if (edited || uids.length > 0) this.changed.wake();
      }
    } catch (error) {
      // Load balancers cut idle connections routinely. The list that follows at once starts the next watch.
      if (error instanceof WatchCut && performance.now() - startedAt > tuning.steadyMs) return;
      if (!signal.aborted)
        log.warn(
          { cluster: this.cluster.name, error: messageOf(error) },
          `the watch of the ${this.words.plural} failed`,
        );
      await sleep(tuning.steadyMs, signal);
    } finally {
      this.watching = false;
      this.changed.wake();
    }
  }

  private async report(error: unknown): Promise<void> {
    const { log, counters } = this.context;
    const [cluster, reason] = [this.cluster.name, messageOf(error)];
    counters.failures.inc({ cluster });
    if (reason !== this.problem)
      log.warn({ cluster, reason }, `cannot read the ${this.words.plural}; ${this.words.meanwhile}`);
    this.problem = reason;
    // If the bus is down, the next failed list reports it again.
    await this.publish(this.unreadable(reason)).catch(() => undefined);
  }
}
