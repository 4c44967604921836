import { type Catalogue, type OwnerRef, VERDICT_OF } from '#contracts';
import { type Cascade, cascadeOf } from './contents.js';
import { type Fact, describe, ownerKey, refOf } from './facts.js';
import { type Asking, type Inquiry, all } from './inquiry.js';
import { kindKey } from './keys.js';
import { kindNamed, qualifiedKind, resolveKind } from './kinds.js';
import type { Policy } from './policy.js';
import { type Position, positionsOn } from './positions.js';
import { markedToKeep, protectionOf } from './protection.js';
import { isBlind } from './queries.js';
import { type Standing, doubtsIn } from './standing.js';
import { looksLike } from './targets.js';
import { keptUntilOwned, takesRestored } from './until-owned.js';
import { useOf } from './use.js';
import { type Veto, blindVeto, strongest } from './veto.js';

/** One policy's wish to delete one object. */
export interface Case {
  readonly inquiry: Inquiry;
  readonly fact: Fact;
  readonly catalogue: Catalogue;
  readonly policies: readonly Policy[];
  readonly position: Position;
  /** The other policies' positions on the object. */
  readonly others: readonly Position[];
}

const ignores = ({ position, catalogue }: Case, kind: string): boolean =>
  position.policy.ignoreOwnerKinds.some(
    (spelling) => looksLike(spelling, kind) || resolveKind(catalogue, spelling)[0]?.kind === kind,
  );

const isOwn = ({ position }: Case, owner: OwnerRef): boolean =>
  position.standing.owners.some((own) => ownerKey(own) === ownerKey(owner));

function* heldByReference(c: Case): Asking<Veto[]> {
  const { cluster, object } = c.fact;
  for (const reference of object.metadata.ownerReferences ?? []) {
    const owner = { cluster, kind: qualifiedKind(reference), name: reference.name, uid: reference.uid };
    if (isOwn(c, owner) || ignores(c, owner.kind)) continue;
    c.inquiry.keys.add(kindKey(cluster, owner.kind));
    const info = kindNamed(c.catalogue, owner.kind);
    const namespace = info?.namespaced ? object.metadata.namespace : undefined;
    const answer = info && !info.removed ? yield* c.inquiry.ask({ type: 'objects', ...owner, namespace }) : undefined;
    if (answer && !isBlind(answer) && answer.facts.length === 0) continue;
    const doubt = answer && !isBlind(answer) ? '' : ', which is not proven dead';
    return [{ reason: 'OwnedElsewhere', message: `it has an ownerReference to ${describe(owner)}${doubt}` }];
  }
  return [];
}

/** Whether another policy's unknown link stands in the way. */
function isObstacle(c: Case, { owners, ifGone }: Standing): boolean {
  if (owners.length > 0 && owners.every((owner) => ignores(c, owner.kind))) return false;
  // The same missing kind is one obstacle, however many policies meet it.
  return !(ifGone && c.position.standing.ifGone && owners.every((owner) => isOwn(c, owner)));
}

/** What policies say of the object itself, or of one that would go with it. `counts` tells the holders that matter. */
function saidBy(
  c: Case,
  positions: readonly Position[],
  reason: Veto['reason'],
  what: string,
  counts: (holder: OwnerRef) => boolean,
): Veto[] {
  return positions.flatMap(({ policy, say }): Veto[] => {
    if (!say) return [];
    const holder = say.state === 'holds' && say.holders?.find((each) => counts(each) && !ignores(c, each.kind));
    if (holder)
      return [{ reason, message: `${describe(holder, c.fact.cluster)} holds ${what} under policy ${policy.name}` }];
    return doubtsIn(say)
      .filter((doubt) => isObstacle(c, doubt))
      .map(({ reason, message, ifGone }) => ({
        reason,
        message: `policy ${policy.name} cannot tell who owns ${what}: ${message}`,
        waivable: ifGone !== undefined,
      }));
  });
}

function* keptWithin(c: Case, { contents, descendants }: Cascade): Asking<Veto[]> {
  const along = [...contents, ...descendants];
  if (along.length === 0) return [];
  for (const fact of along) {
    const why = markedToKeep(fact, c.position.policy.ignoreKeepMarks) ?? (fact.rejectedIn && 'a person chose to keep');
    if (why) return [{ reason: 'ContainsKept', message: `it would take along ${describe(refOf(fact))}, which ${why}` }];
  }
  const doomed = new Set([c.fact, ...along].map((fact) => ownerKey(refOf(fact))));
  const outside = (holder: OwnerRef): boolean => !doomed.has(ownerKey(holder));
  const positions = yield* all(along.map((fact) => positionsOn(c.inquiry, c.policies, fact)));
  return along.flatMap((fact, i) =>
    saidBy(c, positions[i] ?? [], 'ContainsKept', `${describe(refOf(fact))}, which it would take along,`, outside),
  );
}

/** The strongest veto, and what the deletion would take along if it can go ahead, with a person's approval or without. */
export function* review(c: Case): Asking<{ veto: Veto; cascade?: Cascade } | { cascade: Cascade }> {
  const { inquiry, fact, position } = c;
  const protection = protectionOf(fact, position.policy.ignoreKeepMarks);
  if (protection) return { veto: { reason: 'Protected', message: `it ${protection}` } };

  for (const stream of position.othersStreams ?? []) inquiry.streams.add(stream);
  const vetoes = [
    ...(yield* keptUntilOwned(c)),
    ...(yield* heldByReference(c)),
    ...saidBy(c, c.others, 'OwnedElsewhere', 'it', (holder) => !isOwn(c, holder)),
    ...(position.subject ? yield* useOf(inquiry, position.subject) : []),
  ];
  const early = strongest(vetoes);
  if (early && VERDICT_OF[early.reason] === 'Kept') return { veto: early };

  const cascade = yield* cascadeOf(inquiry, fact);
  if (isBlind(cascade)) return { veto: early && !early.waivable ? early : blindVeto(cascade.blind) };
  const restored = yield* takesRestored(c, [...cascade.contents, ...cascade.descendants]);
  const veto = strongest([...vetoes, ...(yield* keptWithin(c, cascade)), ...restored]);
  if (!veto) return { cascade };
  return veto.waivable ? { veto, cascade } : { veto };
}
