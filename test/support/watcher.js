import { MESSAGES, TOPICS, isStreamMessage, message } from '#contracts';
import { POLICY_API_VERSION, compilePolicy, revisionOf } from '#policy';
import { Metrics, createLog } from '#runtime';
import { Watcher } from '#watching';

/** Dependents of these kinds, owned by the kind that their `owner` label names. */
export const policy = (kinds, ownerKind, dependents = {}) => ({
  implied: false,
  document: {
    apiVersion: POLICY_API_VERSION,
    kind: 'OwnershipPolicy',
    metadata: { name: 'test' },
    spec: { dependents: { kinds, ...dependents }, owners: [{ kind: ownerKind, name: { label: 'owner' } }] },
  },
});

export const policiesMessage = (...policies) =>
  message('dev.gleaner.control.policies', Date.now(), { revision: revisionOf(policies), policies });

export const shortType = ({ type }) => type.slice(type.lastIndexOf('.') + 1);

/** What a reader of the events could object to: an unreadable message, a gap, or an epoch that goes on after another. */
export function breaches(messages) {
  const latest = new Map();
  return messages.filter((each) => {
    if (!MESSAGES[TOPICS.events].safeParse(each).success) return true;
    if (!isStreamMessage(each)) return false;
    const { cluster, kind, epoch, number } = each.data;
    const last = latest.get(`${cluster}/${kind}`);
    latest.set(`${cluster}/${kind}`, each.data);
    if (last?.epoch === epoch) return number !== last.number + 1;
    return number !== 0 || !['started', 'blind', 'stopped'].includes(shortType(each));
  });
}

const running = [];

/** Stops the watchers, and checks all that they published. */
export function stopWatchers() {
  const runs = running.splice(0);
  for (const { watcher, clusters } of runs) {
    watcher.stop();
    clusters.close();
  }
  for (const { messages, misplaced } of runs) expect([...breaches(messages), ...misplaced]).toEqual([]);
}

/** A started watcher on a recording bus. Set `hold` to delay or refuse a publish. */
export function startWatcher(clusters, tuning, more) {
  const run = {
    clusters,
    messages: [],
    /** Those that went to the wrong topic. */
    misplaced: [],
    logs: [],
    metrics: new Metrics(),
    hold: () => undefined,
    of: (kind, cluster = 'main') => run.messages.filter(({ data }) => data.kind === kind && data.cluster === cluster),
    types: (kind, cluster) => run.of(kind, cluster).map(shortType),
    all: (type, kind, cluster) => run.of(kind, cluster).filter((each) => shortType(each) === type),
    follow: (...policies) => run.watcher.control([policiesMessage(...policies)]),
    relist: (kind, watcher = run.watcher.id) =>
      run.watcher.control([message('dev.gleaner.control.relist', Date.now(), { cluster: 'main', watcher, kind })]),
    ready: () => run.watcher.waitingFor() === undefined,
  };
  const publish = async (topic, messages) => {
    for (const each of messages)
      if (/\.(heartbeat$|policies\.|windows\.)/.test(each.type) !== (topic === TOPICS.heartbeats))
        run.misplaced.push(each);
    const held = run.hold(messages);
    run.messages.push(...JSON.parse(JSON.stringify(messages)));
    await held;
  };
  const log = createLog('info', (line) => run.logs.push(JSON.parse(line)));
  run.watcher = new Watcher({
    clusters,
    bus: { publish },
    compile: compilePolicy,
    log,
    metrics: run.metrics,
    tuning,
    ...more,
  });
  run.watcher.start();
  running.push(run);
  return run;
}
