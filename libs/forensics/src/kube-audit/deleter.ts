// Finds the request by which a deletion began. A dry run, and a repeated delete of an object that is terminating, look
// just like that one at the level Metadata. Naming the wrong person is worse than naming nobody.
import type { Authorship, ObjectRef } from '#contracts';
import { POD } from '#ownership';
import { authorshipOf, onlyCandidates, requestersOf } from './authorship.js';
import { selected } from './collection.js';
import type { KubeRequest } from './request.js';
import { FAR_MS, NEAR_MS, STAMP_MS, type Sighting, beginningOf, overlaps } from './timing.js';

/** A watch that keeps up shows a change within this time of the reply to its request. */
const PROMPT_MS = 100;

/** The first event that shows an object as terminating or gone. */
export interface SeenDeletion extends Sighting {
  readonly object: ObjectRef;
  readonly labels?: Readonly<Record<string, string>>;
  /** The creationTimestamp of the next object of that name. */
  readonly succeededAt?: number;
  /** When its UID came back, before and after this deletion, as it can when etcd is restored. */
  readonly revivedAt?: number;
  readonly nextRevivedAt?: number;
  /** The audit trail says so. */
  readonly byGleaner?: boolean;
}

function mayBeAbout(request: KubeRequest, deletion: SeenDeletion): boolean {
  const { object, labels, stampedAt, createdAt = -Infinity, succeededAt = Infinity } = deletion;
  const { revivedAt = -Infinity, nextRevivedAt = Infinity } = deletion;
  if (!overlaps(request, { from: revivedAt, to: nextRevivedAt })) return false;
  if (deletion.byGleaner && request.by.userAgent !== 'gleaner') return false;
  // The kubelet only finishes the deletion of a Pod.
  if (object.kind === POD && stampedAt !== undefined && request.by.user.startsWith('system:node:')) return false;
  if (request.uid !== undefined) return request.uid === object.uid;
  const lived = { from: createdAt, to: succeededAt + STAMP_MS };
  return overlaps(request, lived) && selected(request, { ...object, labels }) !== false;
}

/** Whether its success proves that it found this very object. A `deletecollection` succeeds on nothing too. */
function foundIt(
  request: KubeRequest,
  { seenAt, createdAt = Infinity, succeededAt = Infinity }: SeenDeletion,
): boolean {
  if (request.uid !== undefined) return true;
  const { name, receivedAt, answeredAt } = request;
  return name !== '' && answeredAt >= createdAt && receivedAt <= seenAt && answeredAt < succeededAt;
}

/** Leaves out the requests that others show to have come too early or too late. This needs no clocks to agree. */
function notRuledOut(requests: readonly KubeRequest[], deletion: SeenDeletion): KubeRequest[] {
  const { via, stampedAt, createdAt = Infinity } = deletion;
  const sure = requests.filter((each) => foundIt(each, deletion));
  // An object that goes at once is still there for a later delete only if the earlier ones were dry runs.
  const intact = stampedAt === undefined ? sure.filter(({ uid }) => via === 'watch' || uid !== undefined) : [];
  // Within the second of its creation, a request without a UID may have been about the previous object of that name.
  const real = sure.filter(
    ({ real, uid, receivedAt }) => real && (uid !== undefined || receivedAt >= createdAt + STAMP_MS),
  );
  const from = intact.reduce((latest, { receivedAt }) => Math.max(latest, receivedAt), -Infinity);
  const to = real.reduce((earliest, { answeredAt }) => Math.min(earliest, answeredAt), Infinity);
  return requests.filter((each) => overlaps(each, { from, to }));
}

/** A request cannot follow its own effect, but that says something only while the two clocks are seen to agree. */
function notTooLate(fitting: readonly KubeRequest[], { via, seenAt }: SeenDeletion): readonly KubeRequest[] {
  const before = fitting.filter(({ receivedAt }) => receivedAt <= seenAt);
  const agree = via === 'watch' && before.some(({ answeredAt }) => answeredAt >= seenAt - PROMPT_MS);
  return agree ? before : fitting;
}

export function deleterOf(deletion: SeenDeletion, requests: readonly KubeRequest[]): Authorship {
  const possible = requests.filter((each) => mayBeAbout(each, deletion));
  // An object can go at once only once, so here the time does not matter.
  const final = possible.filter(({ real, uid }) => real && uid !== undefined);
  if (final.length > 0 && deletion.stampedAt === undefined) return authorshipOf(final);

  const beginning = beginningOf(deletion.object.kind, deletion);
  const isStamp = beginning.source === 'stamp';
  const left = notRuledOut(possible, deletion);
  const fitting = left.filter((each) => overlaps(each, beginning, isStamp ? 0 : NEAR_MS));
  if (fitting.length === 0) {
    const isLater = ({ uid, answeredAt }: KubeRequest): boolean => uid !== undefined && answeredAt > beginning.from;
    const far = left.filter((each) => !isStamp && (isLater(each) || overlaps(each, beginning, FAR_MS)));
    return onlyCandidates(far, 'TimeDiffers');
  }

  const best = notTooLate(fitting, deletion);
  const [by, other] = requestersOf(best);
  if (other) return onlyCandidates(best, 'SeveralFit');
  const object = { ...deletion.object, labels: deletion.labels };
  if (!best.some((each) => selected(each, object))) return onlyCandidates(fitting, 'FieldSelector');
  if (requestersOf(fitting).length > 1) return { by, doubt: 'OthersNearby' };
  return beginning.source === 'blind' ? { by, doubt: 'Blind' } : { by };
}
