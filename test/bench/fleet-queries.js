// The questions that people ask of a large fleet, each with a check of its answer.
import { TEAM } from '../support/fixtures.js';
import { median } from './figures.js';
import { MAPS_A_TEAM, mapOf, scattered } from './generated-fleet.js';
import { RECORDS_A_PLAN } from './generated-trail.js';

export const REPETITIONS = 30;

/** By name: a function from a number to `[route, parameters, check]`. */
export function questionsOf(clusters, trail) {
  const clusterAt = (n) => clusters[n % clusters.length];
  const aboutMap = (route, check) => (n) => {
    const cluster = clusterAt(n);
    const { name, namespace, uid } = mapOf(cluster.name, cluster.pick()).metadata;
    const fits = (body) => check(body) && JSON.stringify(body).includes(uid);
    return [route, { kind: 'ConfigMap', cluster: cluster.name, namespace, name }, fits];
  };
  const audit = (count, filter) => (n) => [
    'audit',
    filter(scattered(n, trail.plans)),
    ({ items }) => items.length === count,
  ];
  return {
    why: aboutMap('why', (body) => JSON.stringify(body).includes('"Owned"')),
    tree(n) {
      const cluster = clusterAt(n);
      const name = `team-${scattered(n, Math.floor(cluster.made.ConfigMap / MAPS_A_TEAM))}`;
      return ['tree', { kind: TEAM, cluster: cluster.name, name }, ({ nodes }) => nodes.length > 1];
    },
    history: aboutMap('history', ({ items }) => items.length > 0),
    'audit --name': audit(2, (plan) => ({ name: `old-${plan}-7` })),
    'audit --owner': audit(RECORDS_A_PLAN, (plan) => ({ owner: `former-${plan}` })),
    'audit --namespace': audit(RECORDS_A_PLAN, (plan) => ({ namespace: `closed-${plan}` })),
    'audit --cluster --since'(n) {
      const { since, clusters: named } = trail.recent;
      return ['audit', { cluster: named[n % named.length], since }, ({ items }) => items.length === RECORDS_A_PLAN];
    },
  };
}

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** The questions that count the whole fleet, in the same form. `live` gives the number of ConfigMaps that are Owned. */
export function countsOf(clusters, trail, live) {
  const isWhole = (status) =>
    status.clusters.filter(({ blind }) => !blind).length === clusters.length + 1 &&
    status.policies.find(({ name }) => name === 'team').findings.Owned === live();
  const counts = (expected) => (body) => sum(body.items, ({ count }) => count) === expected();
  const deletions = () => (trail.plans * RECORDS_A_PLAN) / 2;
  return {
    status: () => ['status', {}, isWhole],
    'status, as the console asks for it': () => ['status', { streams: 'blind' }, isWhole],
    "The console's counts of findings": () => ['findings/counts', {}, counts(live)],
    "The console's groups of Owned findings": () => [
      'findings/groups',
      { verdict: 'Owned' },
      ({ total }) => total.findings === live(),
    ],
    "The console's chart of deletions": () => [
      'audit/counts',
      { countBy: 'day', outcome: 'Deleted' },
      counts(deletions),
    ],
  };
}

let asked = 0;

/** The median milliseconds of a question, asked about another object each time. */
export async function timeOf(stage, question, repetitions = REPETITIONS) {
  const times = [];
  while (times.length < repetitions) {
    const [route, parameters, fits] = question(++asked);
    const path = `/api/v1/${route}?${new URLSearchParams(parameters)}`;
    const start = performance.now();
    const { status, body } = await stage.request(path);
    times.push(performance.now() - start);
    if (status !== 200 || !fits(body))
      throw new Error(`${path} answered ${status}: ${JSON.stringify(body).slice(0, 500)}`);
  }
  return median(times);
}
