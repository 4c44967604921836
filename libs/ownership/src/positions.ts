import { type Fact, describe, ownerKey } from './facts.js';
import type { Asking, Inquiry } from './inquiry.js';
import { type LinkStanding, standingUnder } from './links.js';
import type { Policy } from './policy.js';
import { isBlind } from './queries.js';
import { type Standing, blind, combine, failed } from './standing.js';
import { type Subject, isDependentKind, passesFilters, subjectOf } from './subject.js';

/** One policy's view of an object, before the vetoes. */
export interface Position {
  readonly policy: Policy;
  /** Absent when the policy's expressions could not be given their input. */
  readonly subject?: Subject;
  readonly standing: Standing;
  /** The standing that can veto other deletions: without the links to kinds that the cluster has never served. */
  readonly say?: Standing;
}

function shared(standing: Standing, links: readonly LinkStanding[], cluster: string): Standing {
  const pickers = new Map(
    links.flatMap((link) => (link.picking && link.holders) || []).map((ref) => [ownerKey(ref), ref]),
  );
  if (standing.state !== 'holds' || pickers.size < 2) return standing;
  const names = [...pickers.values()].slice(0, 5).map((ref) => describe(ref, cluster));
  const more = pickers.size > names.length ? ` and ${pickers.size - names.length} more` : '';
  return { ...standing, reason: 'Shared', message: `several owners pick it: ${names.join(', ')}${more}` };
}

function* positionUnder(parent: Inquiry, policy: Policy, fact: Fact): Asking<Position | undefined> {
  const inquiry = parent.fork();
  const subject = yield* subjectOf(inquiry, policy, fact);
  if (isBlind(subject)) return { policy, standing: blind(subject.blind), say: blind(subject.blind) };
  let doubt: Standing | undefined;
  try {
    if (policy.dependents.where?.evaluate(subject.scope) === false) return undefined;
  } catch (error) {
    doubt = failed('dependents.where', error);
  }

  const every: LinkStanding[] = [];
  for (const link of policy.owners) {
    const standing = yield* standingUnder(inquiry, subject, link);
    if (standing) every.push(standing);
  }
  const applying = every.filter((link) => !link.unpicked);
  const mayStray = policy.strays !== undefined && policy.owners.every((link) => link.picks);
  const links = applying.length === 0 && mayStray ? every : applying;
  const standing = combine(links, policy.deleteWhen);
  if (!standing) return undefined;
  if (doubt) return { policy, subject, standing: doubt, say: doubt };

  const streams = [...inquiry.streams, ...(standing.streams ?? [])];
  const say = combine(
    applying.filter((link) => !link.neverServed),
    policy.deleteWhen,
  );
  return { policy, subject, standing: { ...shared(standing, links, fact.cluster), streams }, say };
}

/** The position of each policy that has a say in the object. */
export function* positionsOn(inquiry: Inquiry, policies: readonly Policy[], fact: Fact): Asking<Position[]> {
  const known = yield* inquiry.ask({ type: 'cluster', cluster: fact.cluster });
  if (isBlind(known) || known.retired) return [];
  const positions: Position[] = [];
  for (const policy of policies) {
    if (!isDependentKind(policy, fact, known.catalogue) || !passesFilters(policy, fact)) continue;
    const position = yield* positionUnder(inquiry, policy, fact);
    if (position) positions.push(position);
  }
  return positions;
}
