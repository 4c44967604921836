import { randomUUID } from 'node:crypto';
import type { Bus } from '#bus';
import { type ControlMessage, type PolicyEntry, TOPICS, type Typed, messageOf } from '#contracts';
import type { Clusters } from '#kube';
import type { Policy } from '#ownership';
import type { Log, Metrics } from '#runtime';
import { ClusterWatcher } from './cluster-watcher.js';
import { type Context, createCounters } from './context.js';
import { Slots } from './slots.js';
import { TUNING, type Tuning } from './tuning.js';

export interface WatcherOptions {
  readonly clusters: Clusters;
  readonly bus: Pick<Bus, 'publish'>;
  readonly compile: (entry: PolicyEntry) => Policy;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly now?: () => number;
  readonly tuning?: Partial<Tuning>;
}

/** Turns clusters into events. None of its methods waits for a cluster or for the bus. */
export class Watcher {
  readonly id = randomUUID();
  private readonly clusters: Map<string, ClusterWatcher>;
  private revision?: string;
  private refused?: { revision: string; error: string };
  private stopped = false;

  constructor(private readonly options: WatcherOptions) {
    const tuning = { ...TUNING, ...options.tuning };
    const context: Context = {
      watcher: this.id,
      publish: (messages) => options.bus.publish(TOPICS.events, messages),
      now: options.now ?? Date.now,
      log: options.log,
      counters: createCounters(options.metrics),
      tuning,
      processSlots: new Slots(tuning.listsPerProcess, tuning.processPatienceMs),
    };
    this.clusters = new Map(options.clusters.all.map((each) => [each.name, new ClusterWatcher(context, each)]));
  }

  start(): void {
    for (const cluster of this.clusters.values()) cluster.start();
  }

  /** Nothing is published afterwards. */
  stop(): void {
    this.stopped = true;
    for (const cluster of this.clusters.values()) cluster.close();
  }

  control(messages: readonly ControlMessage[]): void {
    if (this.stopped) return;
    // The newest set that compiles wins, and no stream is started for the ones before it.
    for (const each of messages.toReversed())
      if (each.type === 'dev.gleaner.control.policies' && this.adopt(each.data)) break;
    for (const { type, data } of messages)
      if (type === 'dev.gleaner.control.relist' && data.watcher === this.id)
        this.clusters.get(data.cluster)?.relist(data.kind);
  }

  /** What keeps it from being ready. */
  waitingFor(): string | undefined {
    if (this.revision === undefined)
      return this.refused ? `policies that compile (${this.refused.error})` : 'the policies from the planner';
    return [...this.clusters.values()].flatMap((cluster) => cluster.waitingFor() ?? []).join('; ') || undefined;
  }

  private adopt({ revision, policies: entries }: Typed<'dev.gleaner.control.policies'>['data']): boolean {
    if (revision === this.revision) return true;
    if (revision === this.refused?.revision) return false;
    let policies: Policy[];
    try {
      policies = entries.map((entry) => this.options.compile(entry));
    } catch (error) {
      this.refused = { revision, error: messageOf(error) };
      this.options.log.error(this.refused, 'a policy does not compile; keeping the previous policies');
      return false;
    }
    this.revision = revision;
    for (const cluster of this.clusters.values()) cluster.follow({ revision, policies });
    return true;
  }
}
