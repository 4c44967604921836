// What the policies in force may still want of a deleted object that no finding names.
import type { Catalogue, Snapshot } from '#contracts';
import type { Fact } from '../facts/fact.js';
import { ownKeyOf } from '../facts/keys.js';
import { resolveKind } from '../facts/kinds.js';
import type { ObjectsQuery } from '../facts/queries.js';
import { isDependentKind, passesFilters } from '../judging/dependent.js';
import type { Link, Policy } from '../judging/policy.js';
import { toolThatFinds } from '../use/found-by-tools.js';
import { ANYWHERE, partsOf } from '../use/targets.js';

export interface Ties {
  /** It stays whatever reads it. */
  readonly isKept: boolean;
  /** The keys by which a link could find it. It stays if a judgement has read one. */
  readonly keys: readonly string[];
}

/** Whether the link's labels can select the object. */
function hasLabelsOf({ labels = {}, picks, ownerReference }: Link, { object }: Fact): boolean {
  const own = object.metadata.labels;
  const fits = ([key, { constant }]: [string, { constant?: string }]): boolean =>
    Object.hasOwn(own, key) && (constant ?? own[key]) === own[key];
  return picks !== undefined || ownerReference || Object.entries(labels).every(fits);
}

function keysOf(link: Link, { cluster, kind, object }: Fact): string[] {
  const { namespace, name, uid, labels } = object.metadata;
  const named: Partial<ObjectsQuery>[] = [{ uid }, { namespace, name }, { name }];
  const isNamed = !link.picks && (link.ownerReference || link.name !== undefined || link.uid !== undefined);
  const addresses = isNamed ? named : [...named, { namespace }, { labels }, {}];
  return addresses.map((address) => ownKeyOf({ ...address, type: 'objects', cluster, kind }));
}

/** Whether the policy may count how long the target has been unused. Only its kind and place are known. */
function countsUseOf(policy: Policy, user: Fact, target: string, catalogue: Catalogue): boolean {
  const { kind, namespace, name } = partsOf(target);
  const metadata = { name, namespace: namespace === ANYWHERE ? undefined : namespace, labels: {}, annotations: {} };
  const used = { ...user, kind, object: { metadata } as Snapshot };
  return (
    isDependentKind(policy, used, catalogue) &&
    passesFilters({ ...policy, dependents: { ...policy.dependents, selector: undefined } }, used) &&
    toolThatFinds(kind, used.object) === undefined
  );
}

/** `targets` are those that any of its versions referred to. */
export function tiesOf(
  fact: Fact,
  targets: readonly string[],
  policies: readonly Policy[],
  catalogue: Catalogue,
): Ties {
  const isOfItsKind = ({ kind }: { kind: string }): boolean =>
    resolveKind(catalogue, kind).some((info) => info.kind === fact.kind);
  const ofItsKind = policies.flatMap(({ owners }) => owners.filter(isOfItsKind));
  const links = ofItsKind.filter((link) => hasLabelsOf(link, fact));
  // Being in use is no finding, so no finding names such a user.
  const isUser = (policy: Policy): boolean =>
    policy.unusedForMs !== undefined &&
    (policy.keepIfUsedBy.some(isOfItsKind) || targets.some((target) => countsUseOf(policy, fact, target, catalogue)));
  return {
    // The dependents of a link across clusters may be in any cluster, also one that is out of sight.
    isKept: ofItsKind.some(({ retainIf }) => retainIf) || links.some(({ cluster }) => cluster) || policies.some(isUser),
    keys: [...new Set(links.flatMap((link) => keysOf(link, fact)))],
  };
}
