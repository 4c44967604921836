import { type Authorship, type AuthorDoubt, type Requester, groupBy } from '#contracts';
import type { KubeRequest } from './request.js';

const MOST_CANDIDATES = 10;

/** Each person once, earliest first, with a user agent only if all of their requests had the same. */
export function requestersOf(requests: readonly KubeRequest[]): Requester[] {
  const inOrder = requests.toSorted((a, b) => a.receivedAt - b.receivedAt).map(({ by }) => by);
  return [...groupBy(inOrder, ({ user, impersonatedUser }) => JSON.stringify([user, impersonatedUser])).values()].map(
    (same) => {
      const { userAgent, ...who } = same[0] as Requester;
      return same.every((each) => each.userAgent === userAgent) ? { ...who, userAgent } : who;
    },
  );
}

export const onlyCandidates = (requests: readonly KubeRequest[], doubt: AuthorDoubt): Authorship =>
  requests.length > 0 ? { candidates: requestersOf(requests).slice(0, MOST_CANDIDATES), doubt } : {};

/** Names a person only if every request that fits is theirs. */
export function authorshipOf(fitting: readonly KubeRequest[]): Authorship {
  const [by, other] = requestersOf(fitting);
  return by && !other ? { by } : onlyCandidates(fitting, 'SeveralFit');
}
