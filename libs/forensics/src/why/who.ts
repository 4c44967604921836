import type { Finding, Lifecycle, ObjectRef, Requester, Why } from '#contracts';
import { describe } from '#ownership';
import { authorText } from '../kube-audit/words.js';
import { attributionOf } from './fate.js';
import type { Life } from './life.js';

/** The garbage collector and the namespace controller are among these. */
export const isControlPlane = ({ user, userAgent = '' }: Requester): boolean =>
  /^system:(kube-controller-manager|serviceaccount:kube-system:(generic-garbage-collector|namespace-controller))$/.test(
    user,
  ) || /\b(generic-garbage-collector|namespace-controller)$/.test(userAgent);

/** The container or parent whose deletion, by someone other than Gleaner, led to this one. */
export function causeOf(life: Life): ObjectRef | undefined {
  const [{ by, container, parent } = {}, own] = [attributionOf(life), life.deleter?.by];
  if (by !== 'Other' || (own && !isControlPlane(own))) return undefined;
  return container ?? (parent?.plan === undefined ? parent : undefined);
}

function sentenceOn(subject: string, life: Lifecycle, from: string): string | undefined {
  const { origin } = life.deletion ?? {};
  if (origin) return `${subject} followed ${describe(origin.object, from)}, which was deleted ${authorText(origin)}.`;
  const text = authorText(life);
  return text && `${subject} was deleted ${text}.`;
}

/** Who deleted the object or, unless someone other than Gleaner did that, its deciding owner. */
export function whoDeleted(own: Lifecycle, finding: Finding | undefined, owners: readonly Lifecycle[]): Why['who'] {
  const life = [own, finding?.verdict === 'Owned' ? undefined : owners[0]].find(
    (each) => each?.deletion?.by === 'Other',
  );
  if (!life) return undefined;
  const [name, { cluster }] = [describe(life.object, own.object.cluster), life.object];
  const message = sentenceOn(life === own ? 'It' : `Its owner ${name}`, life, own.object.cluster);
  if (message) return { message };
  return {
    message: `No audit event shows who deleted ${name}. Set up the API server's audit webhook, or import its audit log for that time.`,
    command: ['gleaner', 'kube-audit', 'import', 'FILE', '--cluster', cluster],
  };
}
