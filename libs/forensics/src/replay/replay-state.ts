import {
  type Catalogue,
  type LoggedEvent,
  type ObjectEvent,
  type PolicyEntry,
  type WindowEntry,
  streamKey,
} from '#contracts';
import { type Fact, MemorySource } from '#ownership';
import { applyEvent } from './apply-event.js';
import { Decisions } from './decisions.js';

export interface ReplayedCluster {
  readonly catalogue: Catalogue;
  readonly fingerprint?: string;
  readonly retired?: boolean;
}

export interface ReplayedStream {
  readonly cluster: string;
  readonly kind: string;
  readonly listed: boolean;
  readonly blind?: string;
}

/** What the planner knew, worked out again from its log. */
export class ReplayState {
  readonly decisions = new Decisions();
  readonly clusters = new Map<string, ReplayedCluster>();
  /** By `streamKey`. */
  readonly streams = new Map<string, ReplayedStream>();
  policies?: { readonly revision: string; readonly policies: readonly PolicyEntry[] };
  windows: readonly WindowEntry[] = [];

  constructor(readonly source = new MemorySource()) {}

  /** Returns the objects that changed, as they were and as they are. `All`: any verdict may have. */
  take(event: LoggedEvent): readonly Fact[] | 'All' {
    const uids = this.decisions.take(event);
    switch (event.type) {
      case 'object.created':
      case 'object.relabeled':
      case 'object.changed':
      case 'object.reread':
      case 'object.deleted':
        return this.takeObject(event);
      case 'stream.listed':
      case 'stream.stopped':
      case 'stream.blind': {
        const { cluster, kind } = event;
        const was = this.source.isListed(cluster, kind);
        const listed = event.type === 'stream.blind' ? was : event.type === 'stream.listed';
        this.setStream({ cluster, kind, listed, blind: event.type === 'stream.blind' ? event.data.reason : undefined });
        return listed === was ? [] : 'All';
      }
      case 'cluster.catalogue': {
        const { fingerprint, ...catalogue } = event.data;
        this.setCluster(event.cluster, { catalogue, fingerprint });
        return 'All';
      }
      case 'cluster.accepted':
      case 'cluster.retired':
        this.forget(event.cluster, event.type === 'cluster.retired', event.data.fingerprint);
        return 'All';
      case 'policies.changed':
        this.policies = event.data;
        return 'All';
      case 'windows.changed':
        this.windows = event.data.windows;
        return [];
      case 'plan.approved':
      case 'plan.rejected':
      case 'plan.snoozed':
        return uids.flatMap((uid) => this.noteDecision(event.cluster, uid));
      default:
        return [];
    }
  }

  private takeObject(event: ObjectEvent): Fact[] {
    const { cluster, kind, uid } = event;
    const known = this.source.factOf(cluster, kind, uid);
    const change = applyEvent(known, event);
    if (!change) return [];
    const fact = { ...change.fact, ...this.decisions.about(cluster, uid) };
    this.source.record({ ...change, fact });
    return known ? [known, fact] : [fact];
  }

  private noteDecision(cluster: string, uid: string): Fact[] {
    const facts = this.source.withUid(cluster, uid);
    const decided = this.decisions.about(cluster, uid);
    for (const { kind } of facts) this.source.amend(cluster, kind, uid, (fact) => ({ ...fact, ...decided }));
    return facts;
  }

  private forget(cluster: string, retired: boolean, fingerprint: string | undefined): void {
    this.source.forget(cluster);
    for (const stream of this.streams.values())
      if (stream.cluster === cluster) this.setStream({ cluster, kind: stream.kind, listed: false });
    const known = this.clusters.get(cluster);
    if (!known && !retired) return;
    const catalogue = known?.catalogue ?? { kinds: [], staleGroups: [] };
    this.setCluster(cluster, { catalogue, retired, fingerprint: retired ? known?.fingerprint : fingerprint });
  }

  private setCluster(name: string, cluster: ReplayedCluster): void {
    this.clusters.set(name, cluster);
    this.source.setCluster(name, cluster);
  }

  /** As in the planner, a blind stream still answers with what it last showed. */
  private setStream(stream: ReplayedStream): void {
    this.streams.set(streamKey(stream.cluster, stream.kind), stream);
    if (stream.listed) this.source.setListed(stream.cluster, stream.kind);
    else this.source.setStopped(stream.cluster, stream.kind);
  }
}
