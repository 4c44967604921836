// An event log of any length. One cluster has it all, and its last events delete ten Teams.
import { TEAM, policy } from '../support/fixtures.js';
import { KINDS, START, kindInfo } from '../support/world.js';
import { MAPS_A_TEAM, mapOf, teamOf } from './generated-fleet.js';

const cluster = 'main';
const EVENTS_A_SECOND = 50;
/** Under churn, so many ConfigMaps stay. */
const STANDING = 1000;
const LOST_TEAMS = 10;
export const ORPHANS = LOST_TEAMS * MAPS_A_TEAM;

const seen = (type, kind, object) => ({
  type,
  cluster,
  kind,
  uid: object.metadata.uid,
  data: { via: 'watch', object },
});

function* beginning() {
  const kinds = [...KINDS, kindInfo(TEAM, { namespaced: false })];
  const policies = [{ document: policy('team'), implied: false }];
  yield { type: 'policies.changed', data: { revision: '1', policies } };
  yield { type: 'cluster.catalogue', cluster, data: { kinds, staleGroups: [], fingerprint: cluster } };
  for (const { kind } of kinds) yield { type: 'stream.listed', cluster, kind, data: { paths: [] } };
}

function* objects(isChurn) {
  for (let n = 0; ; n++) {
    if (n % MAPS_A_TEAM === 0) yield seen('object.created', TEAM, teamOf(cluster, n / MAPS_A_TEAM));
    yield seen('object.created', 'ConfigMap', mapOf(cluster, n));
    if (!isChurn || n < 2 * STANDING) continue;
    // Each lives for a minute or so, and is changed once.
    yield seen('object.relabeled', 'ConfigMap', mapOf(cluster, n - STANDING / 2, 'second'));
    yield seen('object.deleted', 'ConfigMap', mapOf(cluster, n - STANDING, 'second'));
  }
}

function* events(count, isChurn) {
  const first = [...beginning()];
  yield* first;
  let left = count - first.length - LOST_TEAMS;
  for (const event of objects(isChurn))
    if (left-- > 0) yield event;
    else break;
  for (let n = 0; n < LOST_TEAMS; n++) yield seen('object.deleted', TEAM, teamOf(cluster, n));
}

/** Its pages. Without churn, every event makes an object that stays. */
export function* generatedLog(count, isChurn) {
  const timeOf = (id) => new Date(START + (id * 1000) / EVENTS_A_SECOND).toISOString();
  const [until, items] = [timeOf(count + 60 * EVENTS_A_SECOND), []];
  let id = 0;
  for (const event of events(count, isChurn)) {
    const time = timeOf(++id);
    if (event.uid && event.type !== 'object.deleted') event.data.since = time;
    if (items.push({ id, time, ...event }) === 500) yield { until, items: items.splice(0) };
  }
  yield { until, items };
}
