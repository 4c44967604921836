import type { Attribution, Authorship, AuthorDoubt, Requester } from '#contracts';
import { describe } from '#ownership';

const DOUBT_WORDS: Record<AuthorDoubt, string> = {
  SeveralFit: 'several requests fit the time',
  TimeDiffers: 'the time does not fit: it was a dry run, or the clocks differ',
  FieldSelector: 'a deletecollection whose selector Gleaner cannot check',
  EventsMissing: 'some audit events of that time are missing',
  OthersNearby: 'someone else sent a request at nearly that time',
  Blind: 'Gleaner did not see when it happened',
};

const requesterText = ({ user, impersonatedUser }: Requester): string =>
  impersonatedUser === undefined ? user : `${user} acting as ${impersonatedUser}`;

/** As in `by ada`, or `possibly by ada or bob (several requests fit the time)`. `agent` adds the user agent. */
export function authorText({ by, candidates, doubt }: Authorship, agent = false): string | undefined {
  const why = doubt ? ` (${DOUBT_WORDS[doubt]})` : '';
  if (!by) return candidates && `possibly by ${candidates.map(requesterText).join(' or ')}${why}`;
  const using = agent && by.userAgent ? `, using ${by.userAgent.split(' ')[0]}` : '';
  return `${doubt ? 'probably ' : ''}by ${requesterText(by)}${using}${why}`;
}

/** Whose request caused an event or ended a life, and who deleted what it followed. */
export function authorLines({ deletion, ...authorship }: Authorship & { deletion?: Attribution }): string[] {
  const { by, certain, container, origin } = deletion ?? {};
  // That Gleaner sent the request is said already.
  if (by === 'Gleaner' && certain && !container) return [];
  return [
    authorText(authorship, true),
    origin && `${describe(origin.object)} was deleted ${authorText(origin, true)}`,
  ].filter((line) => line !== undefined);
}
