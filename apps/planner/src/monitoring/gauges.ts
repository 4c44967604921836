import { VERDICTS } from '#contracts';
import type { Metrics } from '#runtime';
import type { Vitals } from '#store';

const create = (metrics: Metrics) => ({
  up: metrics.gauge('database_up', 'Whether the database answers. Without it, its gauges are absent.'),
  blind: metrics.gauge('cluster_blind', 'Whether the whole cluster is blind.', ['cluster']),
  replaced: metrics.gauge('cluster_replaced', 'Whether another cluster answers under the name.', ['cluster']),
  streams: metrics.gauge('streams', 'Kinds that are watched.', ['cluster']),
  blindStreams: metrics.gauge('blind_streams', 'Watched kinds that are blind.', ['cluster']),
  queued: metrics.gauge('lag_objects', 'Judgements that are queued.', ['cluster']),
  lag: metrics.gauge('lag_messages', 'Messages in Kafka that the planner has yet to take in.'),
  unreadable: metrics.gauge('unreadable_messages', 'Messages that could not be read, and were set aside.'),
  policies: metrics.gauge('policy_info', 'Always 1, for each policy in force.', ['policy', 'mode']),
  paused: metrics.gauge('paused', '1 for each scope that is paused. An empty label means all.', [
    'cluster',
    'policy',
    'by',
  ]),
  windowClosed: metrics.gauge('window_closed', 'Whether a deletion window is closed.', ['window', 'source']),
  windowUnreadable: metrics.gauge('window_unreadable', 'Whether a deletion window cannot be read.', [
    'window',
    'source',
  ]),
  plans: metrics.gauge('plans', 'Plans in the database.', ['cluster', 'policy', 'state']),
  oldest: metrics.gauge(
    'oldest_plan_age_seconds',
    'Time since the oldest plan that needs approval was made, or the oldest running one started.',
    ['cluster', 'policy', 'state'],
  ),
  findings: metrics.gauge('findings', 'Findings, with blindness applied.', ['policy', 'verdict']),
  stuck: metrics.gauge('stuck_objects', 'Deleted objects that a finalizer still holds.', ['cluster', 'policy']),
  failedPutBacks: metrics.gauge(
    'failed_put_backs',
    'Deleted objects whose owner is back, and that a person must restore.',
    ['cluster'],
  ),
  censusAge: metrics.gauge('census_age_seconds', 'Time since these gauges were read from the database.'),
});

/** The database's state as gauges. Each update starts afresh, so a removed policy or a retired cluster loses its series. */
export class Gauges {
  private readonly all: ReturnType<typeof create>;

  constructor(metrics: Metrics) {
    this.all = create(metrics);
  }

  /** Without vitals it shows nothing: a stale value from one replica could win a `max()` over the others. */
  show(reading?: { value: Vitals; ageMs: number }): void {
    const { all } = this;
    for (const gauge of Object.values(all)) {
      gauge.reset();
      // A reset leaves a zero in a gauge without labels.
      gauge.remove({});
    }
    all.up.set(Number(reading !== undefined));
    if (!reading) return;
    const { value: vitals, ageMs } = reading;

    const clusters = new Set(['', ...vitals.clusters.map(({ cluster }) => cluster)]);
    const policies = new Set(['', ...vitals.policies.map(({ policy }) => policy)]);
    const current = <Row extends { cluster?: string; policy: string }>(rows: readonly Row[]): Row[] =>
      rows.filter(({ cluster = '', policy }) => clusters.has(cluster) && policies.has(policy));

    all.lag.set(vitals.lag);
    all.unreadable.set(vitals.unreadable);
    for (const { cluster, ...state } of vitals.clusters)
      for (const key of ['blind', 'replaced', 'streams', 'blindStreams', 'queued'] as const)
        all[key].set({ cluster }, Number(state[key]));
    for (const labels of vitals.policies) all.policies.set(labels, 1);
    for (const labels of current(vitals.pauses)) all.paused.set(labels, 1);
    for (const { closed, unreadable, ...labels } of vitals.windows) {
      all.windowClosed.set(labels, Number(closed));
      all.windowUnreadable.set(labels, Number(unreadable));
    }
    for (const { count, ...labels } of current(vitals.plans)) all.plans.set(labels, count);
    for (const { seconds, ...labels } of current(vitals.oldestPlans)) all.oldest.set(labels, seconds);
    for (const { cluster } of vitals.failedPutBacks) all.failedPutBacks.inc({ cluster });
    for (const { policy } of vitals.policies) for (const verdict of VERDICTS) all.findings.set({ policy, verdict }, 0);
    for (const { policy, verdict, count } of current(vitals.findings)) all.findings.inc({ policy, verdict }, count);
    for (const { count, ...labels } of current(vitals.stuck)) all.stuck.set(labels, count);
    all.censusAge.set(ageMs / 1000);
  }
}
