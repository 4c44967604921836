import {
  type ClusterNotificationType,
  type Notification,
  type NotificationSummary,
  type NotifiedCluster,
  type NotifiedPlan,
  type NotifiedPutBack,
  type NotificationType,
  type PlanNotificationType,
  type PlannedObject,
  counted,
} from '#contracts';
import { approvalWords, holdInWords, lossSummary } from '#ownership';
import { ofExpiries } from './expiries/wording.js';
import { LONGEST_REMARK, type Wording, flat, named, shellWord } from './text.js';

export function objectInWords(object: PlannedObject): string {
  const { state, message, stuckOn } = object;
  if (stuckOn) return `${named(object)}: stuck on ${flat(stuckOn.join(', '), LONGEST_REMARK)}`;
  const fate = {
    Pending: message && 'failed',
    Deleted: 'deleted',
    AlreadyGone: 'already gone',
    Refused: 'refused',
    Withdrawn: 'withdrawn',
  }[state];
  return [named(object), fate, message && flat(message, LONGEST_REMARK)].filter(Boolean).join(': ');
}

function outcomeOf({ counts }: NotifiedPlan): string {
  return [
    `${counts.deleted} deleted`,
    counts.alreadyGone > 0 && `${counts.alreadyGone} already gone`,
    counts.refused > 0 && `${counts.refused} refused`,
    counts.stuck > 0 && `${counts.stuck} stuck on finalizers`,
    counts.pending > 0 && `${counts.pending} left`,
  ]
    .filter(Boolean)
    .join(', ');
}

const resuming = ({ id, cluster, policy }: NotifiedPlan['pauses'][number]): string =>
  id !== undefined
    ? `gleaner resume ${id}`
    : `gleaner resume${cluster ? ` --cluster ${shellWord(cluster)}` : ''}${policy ? ` --policy-name ${shellWord(policy)}` : ''}`;

const pausedBy = ({ id, actor, reason, until }: NotifiedPlan['pauses'][number]): string[] =>
  actor === undefined
    ? []
    : [
        `Paused by ${flat(actor)} (${id})${until ? ` until ${until}` : ''}${reason ? `: ${flat(reason, LONGEST_REMARK)}` : ''}`,
      ];

function putBackInWords({ back, pending, failed }: NotifiedPutBack['counts']): string {
  const deleted = `deleted ${counted(back + pending + failed, 'object')} just as an owner returned`;
  if (failed > 0) return `${deleted}, and CANNOT PUT ${failed} BACK: restore ${failed === 1 ? 'it' : 'them'} by hand`;
  return `${deleted}, and ${pending > 0 ? `is still putting ${pending}` : `has put ${back === 1 ? 'it' : 'them'}`} back`;
}

/** A failure's message ends with the command that restores the object, so it is not cut short. */
const putBackDetail = ({ state, message, ...object }: NotifiedPutBack['objects'][number]): string =>
  [named(object), state.toLowerCase(), message && flat(message, 4 * LONGEST_REMARK)].filter(Boolean).join(': ');

function headlineOf(
  occasion: PlanNotificationType,
  plan: NotifiedPlan,
  putBack?: NotifiedPutBack,
): [headline: string, commands: string[]] {
  const { id, counts, deletions, pauses } = plan;
  const contents = plan.state !== 'Running' && deletions > counts.pending ? ` (${deletions} with contents)` : '';
  const size = `${counted(counts.pending, 'object')}${contents}`;
  const [look, reject, audit] = [`gleaner plans --plan ${id}`, `gleaner reject ${id}`, `gleaner audit --plan ${id}`];
  const keep = [`gleaner snooze ${id} --for 3d`, reject];
  const hold = holdInWords(plan);
  switch (occasion) {
    case 'plan.waiting':
      if (pauses.length > 0)
        return [`waits for a pause to end, to delete ${size}`, [look, ...pauses.map(resuming), reject]];
      return [
        hold ? `waits to delete ${size}; ${flat(hold, LONGEST_REMARK)}` : `waits until ${plan.dueAt} to delete ${size}`,
        [look, ...keep],
      ];
    case 'plan.needs-approval':
      return [
        `needs approval to delete ${size}; ${approvalWords(plan.reasons, plan.cause)}`,
        [look, `gleaner approve ${id}`, ...keep],
      ];
    case 'plan.failing':
      return [`cannot delete ${counted(counts.failing, 'object')}, and keeps trying`, [audit, reject]];
    case 'plan.put-back':
      return [
        putBack ? putBackInWords(putBack.counts) : 'has put objects back',
        ['gleaner status', `${audit} --action Restore`],
      ];
    case 'plan.finished':
      return [
        `${plan.state === 'Done' ? 'is done' : `was ${plan.state.toLowerCase()}`}: ${outcomeOf(plan)}`,
        counts.deleted > 0 ? [audit, `gleaner restore ${id}`] : [audit],
      ];
  }
}

/** Its first detail names the policy and the owner. */
function ofPlan(occasion: PlanNotificationType, plan: NotifiedPlan, putBack?: NotifiedPutBack): Wording {
  const { owner, counts, objects, approvedBy, message } = plan;
  const [headline, commands] = headlineOf(occasion, plan, putBack);
  const total = counts.pending + counts.deleted + counts.alreadyGone + counts.refused;
  // The owner's name is shortened by itself, so that a long one cannot cut off the rest of the sentence.
  const loss = lossSummary({ ...owner, displayName: named(owner) }, plan.cause, total, plan.cluster);
  const lines = putBack ? putBack.objects.map(putBackDetail) : objects.map(objectInWords);
  const all = putBack ? Object.values(putBack.counts) : [total];
  const more = all.reduce((sum, count) => sum + count) - lines.length;
  return {
    title: `Plan ${plan.id} in cluster ${flat(plan.cluster)} ${headline}`,
    details: [
      `Policy ${flat(plan.policy)}: ${flat(loss, 2 * LONGEST_REMARK)}`,
      ...(approvedBy ? [`Approved by ${flat(approvedBy)}`] : []),
      ...plan.pauses.flatMap(pausedBy),
      ...(message ? [`Why: ${flat(message, LONGEST_REMARK)}`] : []),
      ...lines.map((line) => `- ${line}`),
      ...(more > 0 ? [`- and ${more} more`] : []),
      ...(plan.partial
        ? ['The plan also has objects outside your namespaces, which are not named or counted here']
        : []),
    ],
    // Nobody should decide a plan by a part of it.
    commands: plan.partial ? [`gleaner plans --plan ${plan.id}`] : commands,
  };
}

function ofCluster(occasion: ClusterNotificationType, { name, blindSince, reason }: NotifiedCluster): Wording {
  const period = `since ${blindSince}: ${flat(reason, LONGEST_REMARK)}`;
  return occasion === 'cluster.blind'
    ? {
        title: `Gleaner is blind in cluster ${flat(name)}`,
        details: [`Blind ${period}`, 'Nothing that depends on this cluster is deleted meanwhile'],
        commands: ['gleaner status', 'gleaner cluster list'],
      }
    : { title: `Gleaner can read cluster ${flat(name)} again`, details: [`It was blind ${period}`], commands: [] };
}

const IN_BULK: Record<NotificationType, readonly [noun: string, headline: string, command: string]> = {
  'plan.waiting': ['plan', 'waiting', 'gleaner plans --state Waiting'],
  'plan.needs-approval': ['plan', 'in need of approval', 'gleaner plans --state NeedsApproval'],
  'plan.failing': ['plan', 'failing', 'gleaner plans --state Running'],
  'plan.finished': ['plan', 'finished', 'gleaner audit --action Delete --since 1h'],
  'plan.put-back': ['plan', 'with objects to put back', 'gleaner status'],
  'cluster.blind': ['cluster', 'blind', 'gleaner status'],
  'cluster.seeing': ['cluster', 'no longer blind', 'gleaner status'],
};

function ofSummary({ occasions }: NotificationSummary): Wording {
  const headline = ({ occasion, count }: NotificationSummary['occasions'][number]): string =>
    `${counted(count, IN_BULK[occasion][0])} ${IN_BULK[occasion][1]}`;
  return {
    title: `Gleaner has ${occasions.map(headline).join(', ')}`,
    details: occasions.map((each) => {
      const more = each.count - each.subjects.length;
      return `${headline(each)}: ${each.subjects.map((name) => flat(name)).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
    }),
    commands: [...new Set(occasions.map(({ occasion }) => IN_BULK[occasion][2]))],
  };
}

export function wordingOf(notification: Notification): Wording {
  if ('plan' in notification) return ofPlan(notification.occasion, notification.plan, notification.putBack);
  if ('expiring' in notification) return ofExpiries(notification.expiring);
  return 'cluster' in notification
    ? ofCluster(notification.occasion, notification.cluster)
    : ofSummary(notification.summary);
}
