import { type Catalogue, digestOf, message, messageOf } from '#contracts';
import { type Cluster, KubeError } from '#kube';
import {
  type Need,
  type Policy,
  backedUpKinds,
  mergeCatalogue,
  needsOf,
  timedKinds,
  urgentKinds,
  withFreesNeeds,
  withNamespaceLabels,
} from '#ownership';
import { WakeSignal, backoffMs, sleep } from '#runtime';
import type { Context } from './context.js';
import type { Source } from './streams/attempt.js';
import { Slots } from './streams/slots.js';
import { Streams } from './streams/streams.js';
import { Throttle } from './throttle.js';

/** After this many discoveries in a row get no answer, the cluster's watches are assumed to be half-open, and are ended. */
const OUTAGE_DISCOVERIES = 2;

export interface PolicySet {
  readonly revision: string;
  readonly policies: readonly Policy[];
  readonly namespaceLabels?: true;
}

/** One cluster's discovery, heartbeat and streams. Nothing in it waits for another cluster. */
export class ClusterWatcher implements Source {
  readonly slots: Slots;
  readonly startSlots: Slots;
  failedAt = -Infinity;
  private readonly streams: Streams;
  private readonly closing = new AbortController();
  private readonly nextDiscovery = new WakeSignal();
  private readonly nextHeartbeat = new WakeSignal();
  private policies?: PolicySet;
  /** Every kind seen so far, as the planner will have merged them. */
  private known?: Catalogue;
  private published?: { catalogue: Catalogue; digest: string; fingerprint: string; at: number };
  private republish = false;
  /** A CRD changed, and discovery may not show it yet, so the next discovery comes soon. */
  private followUp = false;
  private readonly republishing = new Throttle();
  private reading?: Promise<string>;
  private lastRead?: { fingerprint: string; at: number };
  private blind?: string;
  /** A policy asks for backups of owners here. */
  private lacksKey = false;
  private hasReportedBlind = false;

  constructor(
    private readonly context: Context,
    readonly cluster: Cluster,
  ) {
    this.slots = new Slots(context.tuning.listsPerCluster, context.tuning.clusterPatienceMs);
    this.startSlots = new Slots(context.tuning.startsPerCluster, context.tuning.clusterPatienceMs);
    this.streams = new Streams(context, this);
  }

  start(): void {
    void this.sendHeartbeats();
    void this.keepDiscovering();
  }

  close(): void {
    this.closing.abort();
    for (const stream of this.streams.all) stream.close();
  }

  follow(policies: PolicySet): void {
    this.policies = policies;
    this.reconcile();
    this.nextHeartbeat.wake();
  }

  relist(kind: string | undefined, seen?: readonly string[]): void {
    if (kind !== undefined) return this.streams.relist(kind, seen);
    if (!this.republishing.admits()) return;
    // A planner that lacks the catalogue may lack whole streams too.
    for (const stream of this.streams.all) stream.hurry();
    this.republish = true;
    this.nextDiscovery.wake();
  }

  /** Streams that ask at the same time share one request. */
  fingerprint(maxAgeMs = 0): Promise<string> {
    const { lastRead } = this;
    if (lastRead && performance.now() - lastRead.at < maxAgeMs) return Promise.resolve(lastRead.fingerprint);
    return (this.reading ??= this.readFingerprint().finally(() => (this.reading = undefined)));
  }

  rediscover(): void {
    this.followUp = true;
    this.nextDiscovery.wake();
  }

  /** A blind cluster does not hold up readiness, once the planner has been told. */
  waitingFor(): string | undefined {
    if (this.blind !== undefined && this.hasReportedBlind) return undefined;
    return this.known ? this.streams.waitingFor() : `discovering the kinds in ${this.cluster.name}`;
  }

  private get closed(): boolean {
    return this.closing.signal.aborted;
  }

  private async readFingerprint(): Promise<string> {
    this.lastRead = undefined;
    const fingerprint = await this.cluster.fingerprint();
    this.lastRead = { fingerprint, at: performance.now() };
    return fingerprint;
  }

  private reconcile(): void {
    if (!this.policies || !this.known || this.closed) return;
    const needs = withFreesNeeds(needsOf(this.policies.policies, this.cluster.name, this.known), this.known);
    const all = new Map<string, Need>(this.policies.namespaceLabels ? withNamespaceLabels(needs, this.known) : needs);
    const backedUp = backedUpKinds(this.policies.policies, this.cluster.name, this.known);
    for (const [{ kind }, backups] of backedUp) {
      const need = all.get(kind);
      if (need) all.set(kind, { ...need, backups });
    }
    for (const kind of timedKinds(this.policies.policies, this.cluster.name, this.known)) {
      const need = all.get(kind);
      if (need) all.set(kind, { ...need, isTimed: true });
    }
    for (const kind of urgentKinds(this.policies.policies, this.known)) {
      const need = all.get(kind);
      if (need) all.set(kind, { ...need, isUrgent: true });
    }
    this.setLacksKey(backedUp.size > 0 && !this.context.cipher);
    this.streams.sync(all);
  }

  private setLacksKey(lacksKey: boolean): void {
    if (lacksKey && !this.lacksKey)
      this.context.log.warn(
        { cluster: this.cluster.name },
        'no owner is backed up, since GLEANER_BACKUP_KEY is not set',
      );
    this.lacksKey = lacksKey;
  }

  private async sendHeartbeats(): Promise<void> {
    const { watcher, publishUrgent, isStalled, now, tuning, log } = this.context;
    while (!this.closed) {
      // Copied before the publish. If one changes meanwhile, the wake-up sends another heartbeat at once.
      const { blind, policies, published } = this;
      const data = {
        cluster: this.cluster.name,
        watcher,
        ...(policies && { policies: policies.revision }),
        ...(published && { catalogue: published.digest }),
        ...(this.lacksKey && { noBackupKey: true as const }),
        ...(blind !== undefined && { blind }),
      };
      // All clusters keep to one clock, so that their heartbeats share a request. A timer can fire a little early.
      const nextAt = tuning.heartbeatMs * Math.ceil(performance.now() / tuning.heartbeatMs + 0.1);
      try {
        // A watcher whose events do not get through must fall silent, so that its streams are blind and another takes over.
        if (!isStalled()) {
          await publishUrgent([message('dev.gleaner.cluster.heartbeat', now(), data)]);
          this.hasReportedBlind = blind !== undefined;
        }
      } catch (error) {
        log.debug({ cluster: this.cluster.name, error: messageOf(error) }, 'could not publish a heartbeat');
      }
      await this.nextHeartbeat.wait(Math.max(0, nextAt - performance.now()), this.closing.signal);
    }
  }

  private async keepDiscovering(): Promise<void> {
    const { tuning, counters } = this.context;
    let [failures, unanswered] = [0, 0];
    while (!this.closed) {
      let pause = this.followUp ? tuning.discoveryFollowUpMs : tuning.discoveryMs;
      this.followUp = false;
      try {
        await this.discover();
        [failures, unanswered] = [0, 0];
      } catch (error) {
        if (this.closed) return;
        this.failedAt = performance.now();
        counters.failures.inc({ cluster: this.cluster.name });
        this.setBlind(messageOf(error));
        unanswered = error instanceof KubeError && error.status === undefined ? unanswered + 1 : 0;
        if (unanswered === OUTAGE_DISCOVERIES) for (const stream of this.streams.all) stream.fail(error);
        pause = Math.min(pause, backoffMs(failures++));
      }
      await sleep(tuning.discoveryGapMs, this.closing.signal);
      await this.nextDiscovery.wait(Math.max(0, pause - tuning.discoveryGapMs), this.closing.signal);
    }
  }

  private async discover(): Promise<void> {
    const fingerprint = await this.fingerprint();
    const catalogue = await this.cluster.discover({ fingerprint });
    // It may have been closed during those requests, and must then publish nothing.
    if (this.closed) return;
    const last = this.published;
    const digest = catalogue === last?.catalogue ? last.digest : digestOf(catalogue);
    // An unchanged catalogue is repeated now and then, so that a replay can start at any hour of the topic.
    const old = performance.now() - (last?.at ?? 0) > this.context.tuning.relistMs;
    if (this.republish || old || digest !== last?.digest || fingerprint !== last.fingerprint) {
      const { watcher, publish, now } = this.context;
      const data = { cluster: this.cluster.name, watcher, fingerprint, catalogue };
      const at = performance.now();
      this.republish = false;
      await publish([message('dev.gleaner.cluster.catalogue', now(), data)]).catch((error: unknown) => {
        this.republish = true;
        throw error;
      });
      this.published = { catalogue, digest, fingerprint, at };
      // resourceVersions mean nothing in another cluster, where a resumed watch might hang without an error.
      if (last && fingerprint !== last.fingerprint)
        for (const stream of this.streams.all) stream.restart('the fingerprint has changed');
      this.known = mergeCatalogue(this.known, catalogue);
      this.reconcile();
      this.nextHeartbeat.wake();
    }
    this.setBlind(undefined);
  }

  private setBlind(reason: string | undefined): void {
    const changed = (reason === undefined) !== (this.blind === undefined);
    this.blind = reason;
    if (!changed) return;
    this.nextHeartbeat.wake();
    if (reason === undefined) this.context.log.info({ cluster: this.cluster.name }, 'cluster has recovered');
    else this.context.log.warn({ cluster: this.cluster.name, reason }, 'cluster is blind');
  }
}
