import { type KindInfo, type Notification, messageOf } from '#contracts';
import { type Cluster, type Clusters, KubeError, pinned } from '#kube';
import { type Database, readCatalogues, readPolicies, readTrustedFingerprint } from '#store';
import type { Channel, Delivery, Envelope } from '../channel.js';
import type { Audience } from '../receivers/audience.js';
import { eventsOf } from './format.js';

const EVENTS: KindInfo = {
  kind: 'Event',
  version: 'v1',
  plural: 'events',
  singular: 'event',
  shortNames: [],
  namespaced: true,
  watchable: true,
  deletable: true,
};

const statusOf = (error: unknown): number => (error instanceof KubeError && error.status) || 0;

function policiesOf(notification: Notification): readonly string[] {
  if ('plan' in notification) return [notification.plan.policy];
  if ('expiring' in notification) return [notification.expiring.policy];
  return 'summary' in notification ? notification.summary.policies : [];
}

/** Writes Kubernetes Events into the clusters of this executor. */
export class KubernetesEvents implements Channel {
  readonly name = 'event';
  readonly mostPerMinute = 60;
  /** The planner may have started before the first executor. */
  readonly lateStartMs = 60_000;

  constructor(
    private readonly members: Clusters,
    private readonly database: Database,
  ) {}

  clusters(): string[] {
    return this.members.all.map(({ name }) => name);
  }

  /** Each cluster receives its own plans. */
  audiencesIn(cluster: string): Audience[] {
    return [{ name: cluster }];
  }

  serves(cluster: string): boolean {
    return this.members.get(cluster) !== undefined;
  }

  async send(envelope: Envelope, name: string): Promise<Delivery> {
    const { policies, fingerprint, catalogue } = await this.database.read(async (sql) => ({
      policies: (await readPolicies(sql)).policies,
      fingerprint: await readTrustedFingerprint(sql, name),
      catalogue: (await readCatalogues(sql, [name])).get(name),
    }));
    // The policy may have gone back to Audit since.
    const concerned = policiesOf(envelope.notification);
    if (!policies.some((each) => each.mode !== 'Audit' && concerned.includes(each.name)))
      return { outcome: 'withheld' };

    const cluster = this.members.get(name);
    if (!cluster || !fingerprint) return { outcome: 'failed', cause: `cluster ${name} is not being watched` };
    try {
      if ((await cluster.fingerprint()) !== fingerprint)
        return { outcome: 'failed', cause: `another cluster now answers under the name ${name}` };
      return await this.create(pinned(cluster, fingerprint), eventsOf(envelope, catalogue));
    } catch (error) {
      return { outcome: 'failed', cause: messageOf(error) };
    }
  }

  /** A namespace that is terminating answers 403, and one that is gone 404. */
  private async create(cluster: Cluster, events: ReturnType<typeof eventsOf>): Promise<Delivery> {
    let status = 0;
    for (const event of events)
      try {
        await cluster.create(EVENTS, event);
        return { outcome: 'sent' };
      } catch (error) {
        status = statusOf(error);
        if (![400, 403, 404, 422].includes(status)) throw error;
      }
    // It names no Event, so that it is logged once.
    const fix = status === 403 ? 'grant `create` on events' : 'check its admission rules';
    return {
      outcome: 'dropped',
      cause: `cluster ${cluster.name} refuses Events (${status}); ${fix}, or give --kubernetes-events off`,
    };
  }
}
