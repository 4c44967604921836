// A restored owner has a new UID, but is the same owner: it neither replaces its predecessor nor leaves its dependents behind.
import type { Querying, FactReader } from '../facts/fact-reader.js';
import { type Fact, isLive, refOf } from '../facts/fact.js';
import { type Blind, isBlind } from '../facts/queries.js';
import { RESTORED_FROM } from '../marks/mark-keys.js';

/** The owners among `namesakes` that this one was restored from, directly or by way of each other. */
export function originalsOf(owner: Fact, namesakes: readonly Fact[]): Fact[] {
  const originals: Fact[] = [];
  for (let last: Fact | undefined = owner; ;) {
    const uid: string | undefined = last.object.metadata.annotations[RESTORED_FROM];
    last = namesakes.find((each) => each.object.metadata.uid === uid && !originals.includes(each));
    if (!last) return originals;
    originals.push(last);
  }
}

/** What a link by UID found, and if that is gone, the owners that were restored from it. */
export function* withRestoredOwners(reader: FactReader, found: readonly Fact[]): Querying<readonly Fact[] | Blind> {
  const [original] = found;
  if (!original || isLive(original)) return found;
  const answer = yield* reader.ask({ type: 'objects', ...refOf(original), uid: undefined, dead: true });
  if (isBlind(answer)) return answer;
  const isOriginal = ({ object }: Fact): boolean => object.metadata.uid === original.object.metadata.uid;
  const restored = answer.facts.filter((each) => !isOriginal(each) && originalsOf(each, answer.facts).some(isOriginal));
  return restored.length > 0 ? [...found, ...restored] : found;
}
