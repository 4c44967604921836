// A restored owner has a new UID, but is the same owner: it neither replaces its predecessor nor leaves its dependents behind.
import type { Querying, FactReader } from '../facts/fact-reader.js';
import { type Fact, isLive, refOf } from '../facts/fact.js';
import { type Blind, isBlind } from '../facts/queries.js';
import { RESTORED_FROM } from '../marks/mark-keys.js';

/** The `namesakes` that are this owner, before or after a restore. One backup may have been restored several times. */
export function sameOwners(owner: Fact, namesakes: readonly Fact[]): Fact[] {
  const sources = new Map(
    namesakes.map(({ object: { metadata } }) => [metadata.uid, metadata.annotations[RESTORED_FROM]]),
  );
  function firstUid({ object }: Fact): string {
    const seen = new Set<string>();
    let { uid } = object.metadata;
    for (; !seen.has(uid); uid = sources.get(uid) ?? uid) seen.add(uid);
    return uid;
  }
  const first = firstUid(owner);
  return namesakes.filter((each) => firstUid(each) === first);
}

/** What a link by UID found, and if that is gone, the same owner under its other UIDs. */
export function* withRestoredOwners(reader: FactReader, found: readonly Fact[]): Querying<readonly Fact[] | Blind> {
  const [original] = found;
  if (!original || isLive(original)) return found;
  const answer = yield* reader.ask({ type: 'objects', ...refOf(original), uid: undefined, dead: true });
  if (isBlind(answer)) return answer;
  const same = sameOwners(original, answer.facts);
  return same.length > 1 ? same : found;
}
