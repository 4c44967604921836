// Which receiver is told what.
import type { NotifiedPlan, NotifiedPutBack } from '#contracts';
import { type LabelSelector, matchesAny, selects } from '#ownership';

/** A receiver, and what it has asked for. Every limit that is given must hold. */
export interface Audience {
  /** As in the outbox: empty for GLEANER_WEBHOOK_URL, and a cluster's name for Events. */
  readonly name: string;
  readonly clusters?: readonly string[];
  readonly policies?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly namespaceSelector?: LabelSelector;
}

export type Labels = Readonly<Record<string, string>>;

export const isForNamespaces = ({ namespaces, namespaceSelector }: Audience): boolean =>
  (namespaces ?? namespaceSelector) !== undefined;

export const hearsOfCluster = ({ clusters }: Audience, cluster: string): boolean =>
  !clusters || matchesAny(clusters, cluster);

/** News of a whole cluster has no policy. It is for those who asked for all of that cluster. */
export function hearsOfPolicy(audience: Audience, policy: string | undefined): boolean {
  if (policy === undefined) return !audience.policies && !isForNamespaces(audience);
  return !audience.policies || matchesAny(audience.policies, policy);
}

/** `namespace` is empty for a cluster-scoped object. Unknown labels match no selector, not even a `NotIn`. */
export function hearsOfNamespace(audience: Audience, namespace: string, labels: Labels | undefined): boolean {
  const { namespaces, namespaceSelector } = audience;
  if (namespace === '') return !isForNamespaces(audience);
  if (namespaces && !matchesAny(namespaces, namespace)) return false;
  return !namespaceSelector || (labels !== undefined && selects(namespaceSelector, labels));
}

const NOT_TOLD = 'see the plan for the cause';

/** An error, a refusal or a person's reason can name any object, so a team gets none of that text. */
export const planForTeam = ({ message, ...plan }: NotifiedPlan): NotifiedPlan => ({
  ...plan,
  objects: plan.objects.map((object) => ({ ...object, message: object.message && NOT_TOLD })),
  pauses: plan.pauses.map(({ reason, ...pause }) => pause),
});

export const putBackForTeam = ({ counts, objects }: NotifiedPutBack): NotifiedPutBack => ({
  counts,
  objects: objects.map((object) => ({ ...object, message: object.state === 'Failed' ? NOT_TOLD : undefined })),
});
