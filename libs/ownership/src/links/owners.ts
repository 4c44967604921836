import type { OwnerCause } from '#contracts';
import { type Querying, all } from '../facts/fact-reader.js';
import { type DeadFact, type Fact, createdAt, isDead, isLive, refOf } from '../facts/fact.js';
import { covers } from '../facts/reads.js';
import { isWithheld } from '../facts/selectors.js';
import { withReleases } from '../inventory/helm.js';
import { withDeadInventory, withLiveInventory } from '../inventory/listed.js';
import { linkReads, unread } from '../judging/dependent.js';
import { type OwnerStatus, blind, combine, failed, inventoryFirst } from '../judging/owner-status.js';
import type { Scope } from '../judging/policy.js';
import { candidatesAmong, namesakesAmong, placeOf } from './candidates.js';
import { type LinkContext, leadsToAddress, statusWith } from './link-context.js';
import { afterDeletion, ifDependentSince } from './loss.js';
import { sameOwners } from './restored-owner.js';
import { isSuperseded } from './siblings.js';
import { deletedAt, droppedAt, passes, witnessed } from './witness.js';

/** A link's context while its owners are examined. */
interface OwnersContext extends LinkContext {
  /** The owners of which it cannot be told whether they picked the object, since a value is withheld, and the error. */
  readonly undecided: Map<Fact, unknown>;
}

/** A failure on the past otherwise counts as no link, which would overlook an owner that released the object. */
function picks({ link, undecided }: OwnersContext, owner: Fact, scope: Scope): boolean {
  try {
    return link.picks?.evaluate({ owner: owner.object, ...scope }) ?? true;
  } catch (error) {
    if (isWithheld(error)) undecided.set(owner, error);
    throw error;
  }
}

/** Whether the link, as the dependent had it at some time, led to this owner. */
function leadsTo(context: OwnersContext, owner: Fact): (scope: Scope) => boolean {
  const leads = leadsToAddress(context);
  return (scope) => leads(scope) && picks(context, owner, scope);
}

/** Negative when `a` outlived `b`, and zero when the recorded times cannot tell: a watch can bring several lives in one instant. */
const lastFirst = (a: Fact, b: DeadFact): number =>
  b.livedUntil - (a.livedUntil ?? Infinity) || createdAt(b.object) - createdAt(a.object) || b.since - a.since;

/** The dead owners whose life the link overlapped, the last one deleted first. */
function* witnessedAmong(context: OwnersContext, dead: readonly DeadFact[]): Querying<DeadFact[]> {
  const { reader, dependent, link } = context;
  const seen = yield* all(
    dead.map((owner) => witnessed(reader, dependent, link, owner.livedUntil, leadsTo(context, owner))),
  );
  return dead.filter((_, i) => seen[i]).sort(lastFirst);
}

/** The object's status with a deleted owner that had it. Undefined if only the owner's inventory could have linked it. */
function* withDeadOwner(
  context: LinkContext,
  owner: DeadFact,
  reason: OwnerStatus['reason'],
  cause: OwnerCause,
): Querying<OwnerStatus | undefined> {
  const { inventory } = context.link;
  const ended = afterDeletion(context, owner, reason, cause);
  const status = inventory ? yield* withDeadInventory(context, inventory, owner, ended) : ended;
  return status && (yield* ifDependentSince(context, status, deletedAt(context.reader, owner)));
}

const present = (statuses: readonly (OwnerStatus | undefined)[]): OwnerStatus[] =>
  statuses.filter((each) => each !== undefined);

function* withLiveOwner(
  context: OwnersContext,
  owner: Fact,
  owners: readonly Fact[],
): Querying<OwnerStatus | undefined> {
  const { reader, dependent, link, address } = context;
  const predecessors = (): DeadFact[] => owners.filter(isDead).filter((each) => placeOf(each) === placeOf(owner));
  if (link.inventory) return yield* withLiveInventory(context, link.inventory, owner, predecessors());
  if (link.successor === 'Purge' && createdAt(dependent.fact.object) < createdAt(owner.object)) {
    const same = sameOwners(owner, [owner, ...predecessors()]);
    const others = predecessors().filter((each) => !same.includes(each));
    const replaced = (yield* witnessedAmong(context, others)).map((each) =>
      withDeadOwner(context, each, 'OwnerReplaced', 'OwnerReplaced'),
    );
    const purged = combine(present(yield* all(replaced)));
    if (purged) return { ...purged, owners: [...purged.owners, refOf(owner)] };
  }
  try {
    if (link.deleteUnless?.evaluate({ ...dependent.scope, owner: owner.object }) === false)
      return statusWith(owner, 'lost', 'Unwanted', 'NoLongerWanted');
  } catch (error) {
    return failed('deleteUnless', error, [refOf(owner)]);
  }
  const superseded = yield* isSuperseded(reader, dependent, link, address, owner);
  if (superseded === true) return statusWith(owner, 'lost', 'Superseded', 'HasNewerObjects');
  if (superseded) return blind(superseded.blind, [refOf(owner)]);
  return statusWith(owner, 'holds', 'OwnerAlive', link.picks ? 'OwnerPicks' : 'OwnerExists');
}

/** Dead owners that no live one has succeeded. Of several under one name the last decides, as it inherited the rest. */
function* withDeadOwners(
  context: OwnersContext,
  dead: readonly DeadFact[],
  live: readonly Fact[],
): Querying<OwnerStatus[]> {
  const places = new Set(live.map(placeOf));
  const lost = yield* witnessedAmong(
    context,
    dead.filter((owner) => !places.has(placeOf(owner))),
  );
  const last = new Map(lost.toReversed().map((owner) => [placeOf(owner), owner]));
  const deciding = lost.filter(
    (owner) => context.link.successor === 'Purge' || lastFirst(owner, last.get(placeOf(owner)) ?? owner) === 0,
  );
  return present(yield* all(deciding.map((owner) => withDeadOwner(context, owner, 'OwnerDeleted', 'OwnerDeleted'))));
}

/** A successor that does not pick the object inherited the link and dropped it, as a changed selector would. */
function withoutSucceeded(dead: readonly DeadFact[], successors: readonly Fact[]): DeadFact[] {
  return dead.filter(
    (owner) =>
      !successors.some((successor) => placeOf(successor) === placeOf(owner) && lastFirst(successor, owner) <= 0),
  );
}

function* dropping(context: OwnersContext, others: readonly Fact[]): Querying<OwnerStatus[]> {
  const { reader, dependent, link } = context;
  const times = yield* all(others.map((owner) => droppedAt(reader, dependent, link, owner, leadsTo(context, owner))));
  const cause = 'NoLongerPicked';
  const dropped = others.flatMap((owner, i) => {
    const time = times[i];
    if (time === undefined) return [];
    const lost = isDead(owner)
      ? afterDeletion(context, owner, 'Dropped', cause)
      : statusWith(owner, 'lost', 'Dropped', cause);
    return [ifDependentSince(context, lost, time)];
  });
  return yield* all(dropped);
}

/** A dead owner cannot be read again for a policy that now reads more of it, but its release must still count. */
function* releasesBy(
  context: OwnersContext,
  dead: readonly DeadFact[],
  owners: readonly Fact[],
): Querying<OwnerStatus[]> {
  const readable = withoutSucceeded(dead, owners).filter(({ paths }) => covers(paths, linkReads(context.link).release));
  return (yield* witnessedAmong(context, readable))
    .map((owner) => afterDeletion(context, owner, 'OwnerDeleted', 'OwnerDeleted'))
    .filter(({ state }) => state === 'released');
}

/** The status that keeps the object best among those that the owner may have. */
function ifUndecided(context: LinkContext, owner: Fact, error: unknown): OwnerStatus {
  const ended = isDead(owner) ? afterDeletion(context, owner, 'OwnerDeleted', 'OwnerDeleted') : undefined;
  return ended?.state === 'released' ? ended : failed('picks', error, [refOf(owner)]);
}

/** The object's status with the owners found at an address. Undefined when none of them ever had it. */
export function* statusWithOwners(given: LinkContext, found: readonly Fact[]): Querying<OwnerStatus | undefined> {
  const context: OwnersContext = { ...given, undecided: new Map() };
  const { dependent, link } = context;
  if (link.inventory && !link.inventory.entries) return combine(inventoryFirst(yield* withReleases(context, found)));
  const statuses: OwnerStatus[] = [];
  const [owners, partlyRead]: [Fact[], DeadFact[]] = [[], []];
  const namespaceIsGone = dependent.pickedFor && isDead(dependent.pickedFor);
  // The others, which are known not to pick it, may be many, so they are listed only where they matter.
  const mayPick = new Set(namespaceIsGone ? [] : candidatesAmong(found, link, dependent.scope.object));
  const isOther = (owner: Fact): boolean => !mayPick.has(owner);
  for (const owner of mayPick) {
    if (!covers(owner.paths, linkReads(link).owner)) {
      if (isDead(owner)) partlyRead.push(owner);
      else statuses.push(blind(unread(owner.kind), [refOf(owner)]));
      continue;
    }
    const test = (scope: Scope): boolean => picks(context, owner, scope);
    try {
      if (isLive(owner) ? test(dependent.scope) : passes(test, dependent.scope)) owners.push(owner);
      else mayPick.delete(owner);
    } catch (error) {
      if (!context.undecided.has(owner)) statuses.push(failed('picks', error, [refOf(owner)]));
    }
  }

  const [live, dead] = [owners.filter(isLive), owners.filter(isDead)];
  for (const owner of live) statuses.push(...present([yield* withLiveOwner(context, owner, owners)]));
  if (!statuses.some((status) => status.state === 'holds')) {
    const inherits = link.successor === 'Inherit' && link.whenDropped === 'Keep';
    const ended = inherits ? namesakesAmong(found, dead).filter(isOther) : [];
    statuses.push(...(yield* withDeadOwners(context, withoutSucceeded(dead, ended), live)));
    if (partlyRead.length > 0)
      statuses.push(...(yield* releasesBy(context, partlyRead, [...owners, ...found.filter(isLive)])));
    if (link.whenDropped === 'Collect') statuses.push(...(yield* dropping(context, found.filter(isOther))));
  }
  for (const [owner, error] of context.undecided) statuses.push(ifUndecided(context, owner, error));
  return combine(inventoryFirst(statuses));
}
