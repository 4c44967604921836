import { randomUUID } from 'node:crypto';
import type { Bus } from '#bus';
import { type ControlMessage, type PolicyEntry, TOPICS, type Typed, message, messageOf } from '#contracts';
import type { Clusters } from '#kube';
import type { Policy } from '#ownership';
import type { BackupCipher, Log, Metrics } from '#runtime';
import { ClusterWatcher, type PolicySet } from './cluster-watcher.js';
import { type Context, createCounters } from './context.js';
import { PolicyReader } from './policies/policy-reader.js';
import { WindowReader } from './policies/window-reader.js';
import { StallWatch } from './stall-watch.js';
import { Gatherer } from './streams/gatherer.js';
import { Slots } from './streams/slots.js';
import { TUNING, type Tuning } from './tuning.js';

export interface WatcherOptions {
  readonly clusters: Clusters;
  readonly bus: Pick<Bus, 'publish'>;
  readonly compile: (entry: PolicyEntry) => Policy;
  readonly cipher?: BackupCipher;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly now?: () => number;
  readonly tuning?: Partial<Tuning>;
}

/** Turns clusters into events. None of its methods waits for a cluster or for the bus. */
export class Watcher {
  readonly id = randomUUID();
  private readonly clusters = new Map<string, ClusterWatcher>();
  private readonly context: Context;
  private readonly events: StallWatch;
  private readonly stopping = new AbortController();
  private adopted?: PolicySet;
  private refused?: { revision: string; error: string };
  private policyCluster?: string;
  private policyReader?: PolicyReader;
  private windowReader?: WindowReader;

  constructor(private readonly options: WatcherOptions) {
    const tuning = { ...TUNING, ...options.tuning };
    const events = (this.events = new StallWatch(tuning.stalledMs));
    this.context = {
      watcher: this.id,
      publish: (messages) => events.follow(options.bus.publish(TOPICS.events, messages)),
      isStalled: () => events.isStalled,
      publishUrgent: (messages) => options.bus.publish(TOPICS.heartbeats, messages),
      gatherer: new Gatherer(tuning.gatherMs, this.stopping.signal),
      now: options.now ?? Date.now,
      cipher: options.cipher,
      log: options.log,
      counters: createCounters(options.metrics),
      tuning,
      processSlots: new Slots(tuning.listsPerProcess, tuning.processPatienceMs),
    };
  }

  start(): void {
    this.options.metrics.followClusters(this.options.clusters);
    this.options.clusters.follow(() => this.syncClusters(), this.stopping.signal);
  }

  /** Nothing is published afterwards. */
  stop(): void {
    this.stopping.abort();
    this.policyReader?.close();
    this.windowReader?.close();
    for (const cluster of this.clusters.values()) cluster.close();
  }

  /** Stops, and then publishes a last heartbeat for each cluster, which nothing can follow. */
  async leave(): Promise<void> {
    this.stop();
    // Heartbeats have a queue of their own. An event that is dropped here may be the only sign of --cascade=orphan.
    await this.events.drained();
    const { watcher, publishUrgent, now } = this.context;
    await publishUrgent(
      [...this.clusters.keys()].map((cluster) =>
        message('dev.gleaner.cluster.heartbeat', now(), { cluster, watcher, leaving: true }),
      ),
    );
  }

  control(messages: readonly ControlMessage[]): void {
    if (this.stopping.signal.aborted) return;
    for (const { type, data } of messages)
      if (type === 'dev.gleaner.control.policies') {
        this.policyCluster = data.policyCluster;
        // A planner that has just started waits for the windows, and new policies may have come with their CRD.
        this.windowReader?.wake();
      }
    this.syncPolicyReader();
    // The newest set that compiles wins, and no stream is started for the ones before it.
    for (const each of messages.toReversed())
      if (each.type === 'dev.gleaner.control.policies' && this.adopt(each.data)) break;
    // Last, so that a relist request finds the streams that these policies started.
    for (const { type, data } of messages)
      if (type === 'dev.gleaner.control.relist' && data.watcher === this.id)
        for (const { kind, epochs } of data.streams ?? [data]) this.clusters.get(data.cluster)?.relist(kind, epochs);
  }

  /** What keeps it from being ready. */
  waitingFor(): string | undefined {
    if (!this.adopted)
      return this.refused ? `policies that compile (${this.refused.error})` : 'the policies from the planner';
    return [...this.clusters.values()].flatMap((cluster) => cluster.waitingFor() ?? []).join('; ') || undefined;
  }

  /** A cluster that is removed from the kubeconfig gets no more heartbeats, so it is blind until a person retires it. */
  private syncClusters(): void {
    const { clusters } = this.options;
    for (const [name, watcher] of this.clusters)
      if (clusters.get(name) !== watcher.cluster && this.clusters.delete(name)) watcher.close();
    for (const cluster of clusters.all.filter(({ name }) => !this.clusters.has(name))) {
      const watcher = new ClusterWatcher(this.context, cluster);
      this.clusters.set(cluster.name, watcher);
      if (this.adopted) watcher.follow(this.adopted);
      watcher.start();
    }
    this.syncPolicyReader();
  }

  private syncPolicyReader(): void {
    const cluster = this.policyCluster === undefined ? undefined : this.options.clusters.get(this.policyCluster);
    if (cluster === this.policyReader?.cluster) return;
    this.policyReader?.close();
    this.policyReader = cluster && new PolicyReader(this.context, cluster);
    this.policyReader?.start();
    this.windowReader?.close();
    this.windowReader = cluster && new WindowReader(this.context, cluster);
    this.windowReader?.start();
  }

  private adopt(offered: Typed<'dev.gleaner.control.policies'>['data']): boolean {
    const { revision, policies: entries, namespaceLabels } = offered;
    if (revision === this.adopted?.revision && namespaceLabels === this.adopted.namespaceLabels) return true;
    if (revision === this.refused?.revision) return false;
    let policies: Policy[];
    try {
      policies = entries.map((entry) => this.options.compile(entry));
    } catch (error) {
      this.refused = { revision, error: messageOf(error) };
      this.options.log.error(this.refused, 'a policy does not compile; keeping the previous policies');
      return false;
    }
    this.adopted = { revision, policies, namespaceLabels };
    for (const cluster of this.clusters.values()) cluster.follow(this.adopted);
    return true;
  }
}
