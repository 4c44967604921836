// What a policy's `expire` says of one object, and how that weighs against the policy's links.
import { type Evidence, LAST_YEAR, type LifetimeEvidence, iso, parseTime } from '#contracts';
import type { FactReader, Querying } from '../facts/fact-reader.js';
import { createdAt, wasRestored } from '../facts/fact.js';
import type { Dependent } from '../judging/dependent.js';
import { type OwnerStatus, failed, isDeletable } from '../judging/owner-status.js';
import { UNCHANGED, changesOf } from './changes.js';
import { LONGEST_LIFETIME_TEXT, parseLifetime } from './lifetime.js';
import { sourceOf } from './source.js';

export interface Expiration {
  /** It names no owner. */
  readonly status: OwnerStatus;
  readonly evidence: Pick<Evidence, 'lifetime' | 'expiresAt'>;
  /** The end of a lifetime that has not ended. */
  readonly recheckAt?: number;
  /** When it expired, or was given a lifetime that had ended. Unset for a restored object, which does not expire. */
  readonly expiredAt?: number;
  /** When Gleaner last saw the value of `after` or `from` change. */
  readonly renewedAt?: number;
}

/** People write 9999-12-31 for "never". */
const AS_GOOD_AS_NEVER = Date.UTC(LAST_YEAR, 0, 1);

const NOT_EXPIRED: OwnerStatus = { state: 'holds', reason: 'NotExpired', cause: { type: 'NotExpired' }, owners: [] };
const EXPIRED: OwnerStatus = { state: 'lost', reason: 'Expired', cause: { type: 'Expired' }, owners: [] };

const startOf = (text: string): string =>
  [...text.slice(0, 2 * LONGEST_LIFETIME_TEXT)].slice(0, LONGEST_LIFETIME_TEXT).join('');

const unreadable = (field: 'after' | 'from', text: string, lifetime: LifetimeEvidence): Expiration => ({
  status: {
    state: 'unknown',
    reason: 'BadExpiry',
    cause: { type: 'BadExpiry', field, text: startOf(text) },
    owners: [],
  },
  evidence: { lifetime },
});

/** Whether `expire` has anything to say of the object. Most objects have no lifetime, so this is asked first. */
export function mayExpire({ policy, scope }: Dependent): boolean {
  try {
    return (policy.expire?.after.evaluate(scope).length ?? 0) > 0;
  } catch {
    return true;
  }
}

export function* expirationOf(reader: FactReader, dependent: Dependent, now: number): Querying<Expiration | undefined> {
  const { fact, policy, scope } = dependent;
  const { expire } = policy;
  if (!expire) return undefined;
  let text: string | undefined;
  try {
    [text] = expire.after.evaluate(scope);
  } catch (error) {
    return { status: failed('expire.after', error), evidence: {} };
  }
  if (text === undefined) return undefined;
  const written = { text: startOf(text), ...sourceOf(expire, scope, text) };
  const given = parseLifetime(text);
  if (!given) return unreadable('after', text, written);

  const changes = yield* changesOf(reader, dependent, expire, now);
  let [endsAt, setAt, renewedAt] = [Infinity, Math.max(changes.after, changes.covered), changes.after];
  let countsFrom: LifetimeEvidence['countsFrom'];
  if ('endsAt' in given) endsAt = given.endsAt;
  else {
    let from: string | undefined;
    try {
      from = expire.from?.evaluate(scope)[0];
    } catch (error) {
      return { status: failed('expire.from', error), evidence: { lifetime: written } };
    }
    const start = from === undefined ? createdAt(fact.object) : (parseTime(from) ?? NaN);
    if (!(start > 0)) return unreadable('from', from ?? '', written);
    // An object that loses its `from` must not fall back to a creation that is long past.
    if (from === undefined) setAt = Math.max(setAt, changes.from);
    renewedAt = Math.max(renewedAt, changes.from);
    countsFrom = setAt > start ? 'Change' : from === undefined ? 'Creation' : 'From';
    endsAt = Math.max(start, setAt) + given.durationMs;
  }
  if (endsAt >= AS_GOOD_AS_NEVER) return { status: NOT_EXPIRED, evidence: { lifetime: written } };

  const restored = wasRestored(fact.object) && renewedAt <= changes.restored;
  const changedAt = countsFrom !== 'Change' && wasRestored(fact.object) ? Math.max(setAt, renewedAt) : setAt;
  const lifetime: LifetimeEvidence = {
    ...written,
    ...(countsFrom && { countsFrom }),
    // Pruning keeps the earlier versions of an object whose finding has this.
    ...(changedAt !== UNCHANGED && { changedAt: iso(changedAt) }),
    ...(restored && { restored }),
  };
  const evidence = restored ? { lifetime } : { lifetime, expiresAt: iso(endsAt) };
  if (now < endsAt) return { status: NOT_EXPIRED, evidence, recheckAt: endsAt };
  return { status: EXPIRED, evidence, renewedAt, expiredAt: restored ? undefined : Math.max(endsAt, changedAt) };
}

/** Whether the object has expired by its own label or annotation, which outranks the owners under other policies. */
export const expiredByItself = (expiration: Expiration | undefined): boolean =>
  expiration?.expiredAt !== undefined && isOwnLifetime(expiration.evidence.lifetime);

export const isOwnLifetime = (lifetime: LifetimeEvidence | undefined): boolean =>
  (lifetime?.label ?? lifetime?.annotation) !== undefined;

/** Whether the lifetime decides the verdict, in place of what the policy's links say. */
export function outranks({ status, expiredAt }: Expiration, linked: OwnerStatus): boolean {
  if (status.state === 'unknown') return linked.state === 'holds';
  if (expiredAt === undefined) return false;
  // A release outranks any loss, and a link that cannot be read may hide one.
  if (linked.state !== 'holds' && !isDeletable(linked.ifGone ?? linked)) return false;
  // The first cause keeps its plan, and so its grace period, unless that plan would wait for a person.
  return !(linked.state === 'lost' && !linked.needs?.length && (linked.lostAt ?? Infinity) <= expiredAt);
}
