import { type Attribution, type Fate, type Lifecycle, iso } from '#contracts';
import { NAMESPACE, isContainer } from '#ownership';
import { type Attempt, type Life, bornAt, deletionBegunAt } from './life.js';

/** The cluster's timestamps are cut to the second. */
const STAMP_MS = 1000;
/** How far apart two streams may show what happened together. */
const STREAM_SKEW_MS = 5000;

const isFinal = ({ outcome }: Attempt): boolean => outcome === 'Deleted' || outcome === 'AlreadyGone';
const timeOf = ({ time }: Attempt): number => Date.parse(time);
const attemptsOf = ({ attempts, intent, reappearedAt = -Infinity }: Life): Attempt[] =>
  [...attempts, ...(intent && !attempts.some(isFinal) ? [intent] : [])].filter((each) => timeOf(each) >= reappearedAt);
const finalOf = (life: Life): Attempt | undefined => attemptsOf(life).findLast(isFinal);

/** The record by which the object's own deletion is Gleaner's: for certain only if its outcome is `Deleted`. */
export function gleanersDeletion(life: Life): Attempt | undefined {
  const [attempts, final] = [attemptsOf(life), finalOf(life)];
  if (final?.outcome === 'Deleted') return final;
  const last = attempts.findLast((each) => !isFinal(each));
  const open = last?.outcome === 'Intended' ? last : undefined;
  if (!final) return life.gone || deletionBegunAt(life) !== undefined ? open : undefined;
  // A delete can still arrive after another executor has refused it, but only under the same plan.
  return open ?? (life.intent?.sent && life.intent.plan === final.plan ? final : undefined);
}

/** When it was gone. The audit trail can be ahead of the log, and can outlast it. */
function goneAt(life: Life): number | undefined {
  const final = finalOf(life);
  if (life.gone || !final) return life.gone?.at;
  const held = life.version && (life.object.kind === NAMESPACE || life.version.object.metadata.finalizers?.length);
  return held || deletionBegunAt(life) !== undefined ? undefined : timeOf(final);
}

/** The earliest and the latest moment at which its deletion can have begun, if it has. */
function beginning(life: Life): [number, number] | undefined {
  const [begun, final] = [deletionBegunAt(life), finalOf(life)];
  if (begun !== undefined) return [begun, begun + STAMP_MS];
  if (life.gone) return [life.gone.after ?? life.gone.at, life.gone.at];
  return final && [timeOf(final), timeOf(final)];
}

function byContainer(life: Life, container: Life): Attribution | undefined {
  const [theirs, own, record] = [beginning(container), beginning(life), gleanersDeletion(container)];
  if (!theirs) return undefined;
  const { kind, uid } = container.object;
  // A descendant is backed up even if the built-in collector then spares it.
  const backedUp =
    life.takenWith?.uid === uid ||
    (isContainer(kind) && life.backups.some(({ plan, target }) => target === uid && plan === record?.plan));
  // Gleaner's intent is timed more finely than the cluster's stamp, and nothing goes along before it.
  const intended = container.attempts.find(({ outcome, plan }) => outcome === 'Intended' && plan === record?.plan);
  const [start, end] = [intended ? timeOf(intended) : theirs[0], goneAt(container) ?? Infinity];
  const apart = bornAt(life) > end || (own && (own[1] < start || own[0] > end + STREAM_SKEW_MS));
  if (!backedUp && (apart || !life.version)) return undefined;
  const inOrder = backedUp || !own || own[0] >= theirs[1];
  return {
    by: record ? 'Gleaner' : 'Other',
    certain: inOrder && (!record || record.outcome === 'Deleted'),
    plan: record?.plan,
    container: container.object,
  };
}

/** The built-in collector takes an object only once all of its owners are going. */
function deadParent(life: Life, by: number): Attribution['parent'] {
  const dead = life.parents.filter((each) => !each.orphaning && (beginning(each)?.[0] ?? NaN) <= by + STREAM_SKEW_MS);
  const [parent] = dead.length === life.parents.length ? dead : [];
  return parent && { ...parent.object, plan: gleanersDeletion(parent)?.plan };
}

/** Whose deletion it is, if one has begun. */
export function attributionOf(life: Life): Attribution | undefined {
  const record = gleanersDeletion(life);
  if (record) return { by: 'Gleaner', certain: record.outcome === 'Deleted', plan: record.plan };
  const taken = life.containers.flatMap((container) => byContainer(life, container) ?? []);
  const begun = beginning(life);
  const found: Attribution | undefined =
    taken.find(({ certain }) => certain) ??
    taken[0] ??
    (begun && { by: 'Other', certain: true, parent: deadParent(life, begun[1]) });
  return found && life.origin ? { ...found, origin: life.origin } : found;
}

export const containerIn = (life: Life, deletion: Attribution | undefined): Life | undefined =>
  life.containers.find(({ object }) => object.uid === deletion?.container?.uid);

/** Whether anything was recorded of it at the time. */
export const isKnown = (life: Life): boolean => life.version !== undefined || attributionOf(life) !== undefined;

function fateOf(life: Life, deletion: Attribution | undefined, gone: boolean, watched: boolean): Fate {
  if (deletion && gone)
    return deletion.container ? 'WentWithContainer' : deletion.by === 'Gleaner' ? 'DeletedByGleaner' : 'DeletedByOther';
  if (life.forgottenAt !== undefined) return 'Forgotten';
  if (deletion) return 'BeingDeleted';
  if (!watched) return 'NotWatched';
  return life.version ? 'Present' : 'NeverSeen';
}

/** `watched`: a policy had its kind watched at the time. */
export function lifecycleOf(life: Life, watched: boolean): Lifecycle {
  const deletion = attributionOf(life);
  const container = containerIn(life, deletion);
  const gone = goneAt(life) ?? (container && goneAt(container));
  const fate = fateOf(life, deletion, gone !== undefined, watched);
  return {
    object: life.object,
    fate,
    createdAt: life.version?.object.metadata.creationTimestamp,
    firstSeenAt: iso(life.firstSeenAt),
    deletionBegunAt: iso(deletionBegunAt(life)),
    finalizers: fate === 'BeingDeleted' ? life.version?.object.metadata.finalizers : undefined,
    goneAt: iso(gone ?? life.forgottenAt),
    goneAfter: iso(life.gone?.after),
    goneVia: life.gone?.via,
    cascadeOrphan: life.orphaning || undefined,
    deletion,
    ...life.deleter,
  };
}
