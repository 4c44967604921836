// Turns the warnings that are due ahead of expiries into rows of the notification outbox.
import { type ExpiringObject, digestOf, groupBy } from '#contracts';
import { type AnswerCache, type Querying, all, judge, namespaceOf, refOf, runQueries, warningStep } from '#ownership';
import {
  type Database,
  type ExpiryWarning,
  type NewNotification,
  RecordedSource,
  type Sql,
  addNotifications,
  dropWarnings,
  lockChannel,
  readClustersToWarn,
  readDueWarnings,
  readFactsById,
  readNamespaceLabels,
  readPolicies,
  readRecentNotifications,
  rescheduleWarnings,
} from '#store';
import type { Channel } from '../channel.js';
import { hearsOfNamespace, hearsOfPolicy } from '../receivers/audience.js';

const WARNINGS_A_POLL = 1000;
const MOST_OBJECTS_NAMED = 20;

type Given = ExpiryWarning & { readonly object: ExpiringObject };

interface Sorted {
  readonly given: Given[];
  readonly postponed: (ExpiryWarning & { readonly dueAt: number })[];
  readonly dropped: ExpiryWarning[];
}

/** Judges each object as of its expiry, so that nobody is warned about one that a veto would keep. */
async function sortOut(sql: Sql, due: readonly ExpiryWarning[], now: number): Promise<Sorted> {
  const { policies } = await readPolicies(sql);
  const stored = await readFactsById(sql, [...new Set(due.map(({ id }) => id))]);
  const facts = new Map(stored.map((fact) => [fact.id, fact]));
  const cache: AnswerCache = new Map();
  const sorted: Sorted = { given: [], postponed: [], dropped: [] };

  function* sort(warning: ExpiryWarning): Querying<void> {
    const fact = facts.get(warning.id);
    if (!fact || warning.expiresAt <= now) return void sorted.dropped.push(warning);
    const present = yield* judge(fact, policies, cache, now);
    const atExpiry = yield* judge(fact, policies, cache, warning.expiresAt);
    const next = warningStep(warning, { present, atExpiry }, policies, now);
    if (next.step === 'drop') sorted.dropped.push(warning);
    else if (next.step === 'postpone') sorted.postponed.push({ ...warning, dueAt: next.dueAt });
    else {
      const object = { ...refOf(fact), expiresAt: new Date(warning.expiresAt).toISOString(), needs: next.needs };
      sorted.given.push({ ...warning, object });
    }
  }
  await runQueries(all(due.map(sort)), cache, new RecordedSource(sql));
  sorted.given.sort((a, b) => a.expiresAt - b.expiresAt || Number(a.id) - Number(b.id));
  return sorted;
}

function rowFor(receiver: string, group: readonly Given[]): NewNotification {
  const { policy, object: first } = group[0]!;
  const objects = group.slice(0, MOST_OBJECTS_NAMED).map(({ object }) => object);
  return {
    key: `expiry/${digestOf([policy, first.cluster, group.map(({ object }) => [object.uid, object.expiresAt])])}@${receiver}`,
    receiver,
    subject: first.uid,
    state: 'Pending',
    notification: {
      occasion: 'object.expiring',
      expiring: { policy, cluster: first.cluster, count: group.length, objects },
    },
  };
}

/** One message for each receiver that hears of some of a group, whose objects share a policy and a cluster. */
async function rowsFor(sql: Sql, channel: Channel, group: readonly Given[]): Promise<NewNotification[]> {
  const { policy, object } = group[0]!;
  const audiences = channel.audiencesIn(object.cluster).filter((each) => hearsOfPolicy(each, policy));
  const bySelector = audiences.some(({ namespaceSelector }) => namespaceSelector);
  const namespaces = bySelector ? [...new Set(group.map((each) => namespaceOf(each.object)))] : [];
  const found = await readNamespaceLabels(
    sql,
    namespaces.map((namespace) => ({ cluster: object.cluster, namespace })),
  );
  const labelsOf = new Map(namespaces.map((namespace, i) => [namespace, found[i]?.labels]));
  return audiences.flatMap((audience) => {
    const own = group.filter((each) =>
      hearsOfNamespace(audience, namespaceOf(each.object), labelsOf.get(namespaceOf(each.object))),
    );
    return own.length > 0 ? [rowFor(audience.name, own)] : [];
  });
}

/** A warning is given to all its receivers at once. While it exceeds the rate limit of one, it stays due. */
async function enqueue(sql: Sql, channel: Channel, clusters: readonly string[]): Promise<void> {
  // A warning leaves its table and enters the outbox under this lock, in one transaction. So it is given once.
  await lockChannel(sql, channel.name);
  const room = new Map<string, number>();
  for (const receiver of new Set(clusters.flatMap((cluster) => channel.audiencesIn(cluster).map(({ name }) => name))))
    room.set(receiver, channel.mostPerMinute - (await readRecentNotifications(sql, channel.name, receiver)).warnings);
  const most = Math.max(0, ...room.values());
  if (room.size > 0 && most === 0) return;
  // An Event is about one object. A webhook's message has all that are due under one policy in one cluster.
  const singly = channel.name === 'event';
  const now = await sql.now();
  const due = await readDueWarnings(sql, channel.name, clusters, now, singly ? most : WARNINGS_A_POLL);
  const { given, postponed, dropped } = await sortOut(sql, due, now);
  const [rows, done]: [NewNotification[], Given[]] = [[], []];
  for (const group of groupBy(
    given,
    ({ id, policy, object }) => `${policy}/${singly ? id : object.cluster}`,
  ).values()) {
    const messages = await rowsFor(sql, channel, group);
    if (messages.some(({ receiver }) => (room.get(receiver) ?? 0) <= 0)) continue;
    for (const { receiver } of messages) room.set(receiver, room.get(receiver)! - 1);
    rows.push(...messages);
    done.push(...group);
  }
  await addNotifications(sql, channel.name, rows);
  await rescheduleWarnings(sql, channel.name, [...done, ...postponed]);
  await dropWarnings(sql, channel.name, dropped);
}

/** While none is due, this is one look at an index for each cluster. */
export async function enqueueExpiryWarnings(database: Database, channel: Channel): Promise<void> {
  const due = await database.read((sql) => readClustersToWarn(sql, channel.name, channel.clusters?.()));
  for (const clusters of groupBy(due, (cluster) => (channel.clusters ? cluster : '')).values())
    await database.transaction((sql) => enqueue(sql, channel, clusters));
}
