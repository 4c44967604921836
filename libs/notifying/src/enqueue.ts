// Turns the recorded state of plans and clusters into rows of the notification outbox.
import { type Notification, type PendingNotification, digestOf, groupBy } from '#contracts';
import {
  type BlindnessChange,
  type Database,
  type NewNotification,
  type Sql,
  addNotifications,
  isChannelOpen,
  lockChannel,
  notificationOfBlindness,
  openChannel,
  readBlindnessChanges,
  readNotifiedPlan,
  readNotifiedPutBack,
  readPendingPlanNotifications,
  readQueuedKeys,
  readRecentNotifications,
  writeBlindnessChanges,
} from '#store';
import type { Channel } from './channel.js';
import { applyRateLimit, summaryOf } from './rate-limit.js';
import { planForTeam, putBackForTeam } from './receivers/audience.js';
import { type Addressed, route } from './receivers/routing.js';

const keyFor = ({ key, receiver }: Addressed): string => `${key}@${receiver}`;

const rowFor = (each: Addressed, state: NewNotification['state']): NewNotification => ({
  key: keyFor(each),
  receiver: each.receiver,
  subject: each.subject,
  state,
});

/** A notification is found again at each poll, until a row has its bare key. That row is for no receiver. */
const lastRowOf = ({ key, subject }: PendingNotification, state: 'Old' | 'Routed'): NewNotification => ({
  key,
  receiver: '',
  subject,
  state,
});

async function readPending(
  sql: Sql,
  channel: Channel,
): Promise<{ plans: PendingNotification[]; blindness: BlindnessChange[] }> {
  return {
    plans: await readPendingPlanNotifications(sql, channel.name, channel.clusters?.()),
    blindness: channel.clusters ? [] : await readBlindnessChanges(sql),
  };
}

/** When a channel is first enabled, existing plans send nothing. Their later changes do. */
async function switchOn(sql: Sql, channel: Channel): Promise<void> {
  await openChannel(sql, channel.name, await sql.timestamp(-channel.lateStartMs));
  const old = await readPendingPlanNotifications(sql, channel.name, undefined, channel.lateStartMs);
  await addNotifications(
    sql,
    channel.name,
    old.map((each) => lastRowOf(each, 'Old')),
  );
}

async function notificationOf(
  sql: Sql,
  pending: Addressed,
  blindness: readonly BlindnessChange[],
): Promise<Notification | undefined> {
  const { occasion, subject, namespaces } = pending;
  if (occasion === 'cluster.blind' || occasion === 'cluster.seeing') {
    const found = blindness.find(({ name }) => name === subject);
    return found && { occasion, cluster: { name: subject, blindSince: found.blindSince, reason: found.reason } };
  }
  // The plan may have moved on since it was found. The next poll then finds its new state.
  const read = await readNotifiedPlan(sql, subject, namespaces);
  const plan = read && namespaces ? planForTeam(read) : read;
  if (occasion === 'plan.put-back') {
    const putBack = await readNotifiedPutBack(sql, subject, namespaces);
    return plan && { occasion, plan, putBack: namespaces ? putBackForTeam(putBack) : putBack };
  }
  const isCurrent = {
    'plan.waiting': plan?.state === 'Waiting',
    'plan.needs-approval': plan?.state === 'NeedsApproval',
    'plan.failing': plan?.state === 'Running' && plan.counts.failing > 0,
    'plan.finished': plan?.finishedAt !== undefined,
  }[occasion];
  return plan && isCurrent ? { occasion, plan } : undefined;
}

function summarised(receiver: string, all: readonly Addressed[]): NewNotification[] {
  if (all.length === 0) return [];
  const key = `summary/${digestOf(all.map(keyFor))}`;
  const notification = { occasion: 'summary', summary: summaryOf(all) } as const;
  return [
    { key, receiver, subject: '', state: 'Pending', notification },
    ...all.map((each) => rowFor(each, 'Summarised')),
  ];
}

/** The rows that each receiver's own rate limit allows now. */
async function rowsFor(
  sql: Sql,
  channel: Channel,
  owed: readonly Addressed[],
  blindness: readonly BlindnessChange[],
): Promise<NewNotification[]> {
  const rows: NewNotification[][] = [];
  const later: Addressed[] = [];
  const taken = new Set<string>();
  for (const [receiver, all] of groupBy(owed, (each) => each.receiver)) {
    const recent = await readRecentNotifications(sql, channel.name, receiver);
    const how = applyRateLimit(all.length, recent, channel.mostPerMinute);
    for (const each of all)
      if (how === 'later') later.push(each);
      else taken.add(each.key);
    if (how === 'summary') rows.push(summarised(receiver, all));
    for (const each of how === 'singly' ? all : []) {
      const notification = await notificationOf(sql, each, blindness);
      if (notification) rows.push([{ ...rowFor(each, 'Pending'), notification }]);
    }
  }
  // Whether a cluster was reported as blind is kept once for all receivers, so what one is told, all are.
  const joint = later.filter(({ key, policy }) => policy === undefined && taken.has(key));
  for (const [receiver, all] of groupBy(joint, (each) => each.receiver)) rows.push(summarised(receiver, all));
  return rows.flat();
}

async function enqueue(sql: Sql, channel: Channel): Promise<void> {
  // Replicas poll at the same time. Everything is read again under the lock, so that only one of them queues a notification.
  await lockChannel(sql, channel.name);
  if (!(await isChannelOpen(sql, channel.name))) await switchOn(sql, channel);
  const { plans, blindness } = await readPending(sql, channel);
  const due = [...blindness.flatMap(notificationOfBlindness), ...plans];
  const { addressed, undecided } = await route(sql, channel, due);
  const earlier = await readQueuedKeys(sql, channel.name, addressed.map(keyFor));
  const owed = addressed.filter((each) => !earlier.has(keyFor(each)));
  const rows = await rowsFor(sql, channel, owed, blindness);
  const queued = new Set(rows.map(({ key }) => key));
  const open = new Set([...undecided, ...owed.filter((each) => !queued.has(keyFor(each))).map(({ key }) => key)]);
  const routed = due.filter(({ key }) => !open.has(key)).map((each) => lastRowOf(each, 'Routed'));
  await addNotifications(sql, channel.name, [...rows, ...routed]);
  // A change whose notification the rate limit has put off is not saved, so the next poll finds it again.
  await writeBlindnessChanges(
    sql,
    blindness.filter((change) => notificationOfBlindness(change).every(({ key }) => !open.has(key))),
  );
}

/** Queues the notifications that are due. If there are none, it takes no lock and writes nothing. */
export async function enqueueNotifications(database: Database, channel: Channel): Promise<void> {
  const quiet = await database.read(async (sql) => {
    if (!(await isChannelOpen(sql, channel.name))) return false;
    const { plans, blindness } = await readPending(sql, channel);
    return plans.length + blindness.length === 0;
  });
  if (!quiet) await database.transaction((sql) => enqueue(sql, channel));
}
