import { type KindInfo, type OwnerRef, once } from '#contracts';
import { type Querying, type FactReader, all } from '../facts/fact-reader.js';
import { type Fact, isLive, refOf } from '../facts/fact.js';
import { isBlind } from '../facts/queries.js';
import type { Dependent } from '../judging/dependent.js';
import { type OwnerStatus, asking, blind, combine, failed, isDeletable } from '../judging/owner-status.js';
import type { Link } from '../judging/policy.js';
import { deadAmong } from './candidates.js';
import { withDisplayNames } from './display-name.js';
import { statusForNamespaces } from './for-namespaces.js';
import type { LinkContext } from './link-context.js';
import { type OwnerAddress, isPicking, isUsualName, looksLike, ownerAddressesOf } from './owner-address.js';
import { type KindProblem, doubtAboutCrd, resolveIn } from './owner-kind.js';
import { statusWithOwners } from './owners.js';
import { withRestoredOwners } from './restored-owner.js';
import { strayAmong } from './stray-if.js';

export interface LinkStatus extends OwnerStatus {
  readonly picking?: boolean;
  /** No owner has picked the object, so the link counts only towards a stray. */
  readonly unpicked?: boolean;
  readonly neverServed?: boolean;
}

/** Adds the approvals that the link itself asks for. `found` are the owners at its address. */
function withApprovals({ dependent, link }: LinkContext, status: LinkStatus, found: readonly Fact[] = []): LinkStatus {
  if (!isDeletable(status)) return status;
  // Only an inventory lets an object go unasked, whatever `strays` says.
  let asked = link.inventory && status.state === 'neverSeen' ? asking(status, 'Stray') : status;
  for (const { expr, message, anyOwner } of link.askIf) {
    const isMet = ({ uid }: OwnerRef): boolean => {
      const owner = uid === undefined ? undefined : byUid(found).get(uid);
      try {
        // A controller may say only while it finalizes the owner that it will leave the objects.
        const versions = owner ? [owner.deletion?.before ?? owner.object, owner.object] : [null];
        return versions.some((version) => expr.evaluate({ ...dependent.scope, owner: version }));
      } catch {
        return true;
      }
    };
    const owners = anyOwner ? found.filter(isLive).map(refOf) : status.owners;
    if (owners.some(isMet)) asked = asking(asked, 'AskIf', message);
  }
  return asked;
}

const byUid = once((found: readonly Fact[]) => new Map(found.map((fact) => [fact.object.metadata.uid, fact])));

function neverSeen(context: LinkContext, wanted: OwnerRef): LinkStatus {
  const { link } = context;
  const unpicked = isPicking(link);
  const cause = { type: !unpicked ? 'OwnerNeverSeen' : link.picks ? 'NobodyPicks' : 'NobodyLists' } as const;
  return withApprovals(context, { state: 'neverSeen', reason: 'OwnerNeverSeen', cause, owners: [wanted], unpicked });
}

const kindMissing = ({ kind, cluster }: OwnerRef, problem: KindProblem, ifGone: LinkStatus): LinkStatus => ({
  state: 'unknown',
  reason: 'OwnerKindMissing',
  cause: { type: 'KindMissing', kind, cluster, problem },
  owners: ifGone.owners,
  unpicked: ifGone.unpicked,
  ifGone,
});

/** A kind that has left takes its objects along, whether or not their deletions were seen. */
const vanished = once((facts: readonly Fact[]) =>
  facts.map((fact) => (isLive(fact) ? { ...fact, livedUntil: fact.since } : fact)),
);

function* statusAmong(context: LinkContext, info: KindInfo, wanted: OwnerRef): Querying<LinkStatus | undefined> {
  const { reader, dependent, link } = context;
  // Nothing watches a removed kind, so the status must not rest on its stream.
  const answer = yield* (info.removed ? reader.fork() : reader).ask({ type: 'objects', ...wanted, dead: true });
  if (isBlind(answer) && !info.removed) return blind(answer.blind, [wanted]);
  const recorded = isBlind(answer) ? [] : answer.facts;
  const facts = info.removed
    ? vanished(recorded)
    : wanted.uid === undefined
      ? recorded
      : yield* withRestoredOwners(reader, recorded);
  if ('blind' in facts) return blind(facts.blind, [wanted]);
  if (facts.length === 0 && wanted.name !== undefined && !link.ownerReference && !isUsualName(info.kind, wanted.name))
    return undefined;

  const linked = link.picks?.forNamespaces
    ? yield* statusForNamespaces(context, link.picks.forNamespaces, facts)
    : ((yield* statusWithOwners(context, facts)) ?? strayAmong(context, facts));
  const status = linked ? withApprovals(context, linked, facts) : neverSeen(context, wanted);
  if (!isDeletable(status) || (status.unpicked && dependent.policy.strays === undefined)) return status;
  if (info.removed) return kindMissing(wanted, 'NoLongerServed', status);
  const lost = deadAmong(facts, status.owners);
  if (status.state === 'lost' && lost.length === 0) return status;
  const doubt = yield* doubtAboutCrd(reader, wanted.cluster, info, lost);
  if (doubt === undefined) return status;
  return typeof doubt === 'string'
    ? kindMissing(wanted, doubt, status)
    : { ...blind(doubt.blind, status.owners), unpicked: status.unpicked };
}

function* statusAt(context: LinkContext): Querying<LinkStatus | undefined> {
  const { reader, dependent, link, address } = context;
  const resolved = yield* resolveIn(reader, address.cluster, link.kind);
  const info = isBlind(resolved) ? undefined : resolved.info;
  const { kind: referenced, namespace, ...mark } = address;
  if (referenced !== undefined && !(info ? info.kind === referenced : looksLike(link.kind, referenced)))
    return undefined;
  const namespaced = namespace !== undefined && info?.namespaced !== false;
  const wanted: OwnerRef = { ...mark, kind: info?.kind ?? link.kind, ...(namespaced && { namespace }) };

  if (isBlind(resolved)) return blind(resolved.blind, [wanted]);
  if (resolved.retired)
    return asking({ ...neverSeen(context, wanted), cause: { type: 'OwnerClusterRetired' } }, 'Stray');
  if (dependent.policy.implied && (!info || info.removed)) return undefined;
  if (info) return yield* statusAmong(context, info, wanted);

  return { ...kindMissing(wanted, 'NeverServed', neverSeen(context, wanted)), neverServed: true };
}

/** The object's status under one link. Undefined where the link does not apply. */
export function* linkStatusOf(parent: FactReader, dependent: Dependent, link: Link): Querying<LinkStatus | undefined> {
  let addresses: OwnerAddress[];
  try {
    addresses = ownerAddressesOf(link, dependent.scope, dependent.fact.cluster);
  } catch (error) {
    return failed(`the link to ${link.kind}`, error);
  }
  if (addresses.length === 0) return undefined;
  const reader = parent.fork();
  const statuses = yield* all(addresses.map((address) => statusAt({ reader, dependent, link, address })));
  for (const stream of reader.streams) parent.streams.add(stream);
  const status = combine(statuses.filter((each) => each !== undefined).map((each) => withDisplayNames(link, each)));
  return status && { ...status, picking: link.picks !== undefined, streams: [...reader.streams] };
}
