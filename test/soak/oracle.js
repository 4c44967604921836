// Judges a run. It is pure, shares no code with Gleaner, and never asks Gleaner's record what was wanted.
import { nameOf } from '../support/fixtures.js';
import { SERVERS } from './kills.js';
import { RULES, STRAY_MIN_AGE_MS } from './rules.js';

/** The documented two seconds from proof to delete, and half of one for the call and for the soak's own watch. */
export const RETURN_WINDOW_MS = 2500;
/** How long after an outage Gleaner may still be blind, and how long it then may take to see a link. */
export const RECOVERY_MS = 30_000;
export const WITNESS_MS = 10_000;
/** A creationTimestamp is cut to whole seconds. */
const ROUNDING_MS = 1000;

/** By now the soak has had the replies to its own calls from around a deletion. */
const REPLIED_MS = 15_000;

const MANY_KILLS = 10;
const FINAL = ['Deleted', 'AlreadyGone'];

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

/** Why Gleaner had to leave the object where it was at `time`, if it had to. */
function wantedAt(time, object, lives) {
  if (object.decoy) return { why: `it was a decoy (${object.decoy})` };
  if (object.kept) return { why: 'it had a keep mark' };
  if (lives.length === 0 && time - object.createdAt < STRAY_MIN_AGE_MS - ROUNDING_MS)
    return { why: 'it was a stray younger than strayMinAge' };
  const life = lives.find(({ from, to = Infinity }) => from <= time && time < to);
  if (!life) return undefined;
  return {
    why: `its owner ${object.owner} had lived for ${Math.round(time - life.from)} ms`,
    // A change since the owner's return fails the delete's precondition, so the window does not cover it.
    life,
    inWindow: time - life.from <= RETURN_WINDOW_MS && object.changedAt < life.from,
  };
}

/** Whether the link and an owner were there together for long enough, at a time when nothing was down. */
function mustBeWitnessed({ linkedAt }, lives, outages) {
  return lives.some(({ from, to }) => {
    let calmFrom = Math.max(from, linkedAt);
    for (const outage of outages.toSorted((a, b) => a.from - b.from)) {
      if (outage.from >= calmFrom + WITNESS_MS) break;
      calmFrom = Math.max(calmFrom, outage.to + RECOVERY_MS);
    }
    return calmFrom + WITNESS_MS <= to;
  });
}

/** What is wrong with an object's `Delete` outcomes, oldest first, as pairs of a kind and words. */
function* faultsOfTrail(outcomes, fate) {
  const finals = outcomes.filter((outcome) => FINAL.includes(outcome));
  const trail = `its trail is [${outcomes.join(', ')}]`;
  if (finals.length > 1) yield ['doubled record', trail];
  if (fate === 'alive' && finals.length > 0) yield ['false record', `it is still there, and ${trail}`];
  if (fate === 'removed' && finals.includes('Deleted')) yield ['false record', `the soak deleted it, and ${trail}`];
  const intended = outcomes.slice(0, outcomes.indexOf(finals[0])).includes('Intended');
  if (fate === 'collected' && !(finals.length > 0 && intended)) yield ['missing record', `it vanished, and ${trail}`];
  else if (finals.length === 0 && outcomes.findLast((outcome) => outcome !== 'Failed') === 'Intended')
    yield ['missing record', `its intent was never settled: ${trail}`];
}

/**
 * Gives `failures`, each `{kind, words, uid}`, and `counts`. All times are on one clock.
 *
 * The soak's ledger:
 * - `dependents`, as each last was. `owner` is `CLUSTER/NAME`; `removed` is set if the soak deleted it, and
 *   `swept` too if it did so because Gleaner showed it as a stray. `putBackFor` is the UID that Gleaner made it from.
 *   `witnessed` is set if Gleaner showed it as owned.
 * - `lives`: `{owner, from, to}`, from the reply to an owner's creation until its deletion was sent.
 * - `outages`: `{target, from, to}`. `exits`: words for each process that ended or failed to start unasked.
 * The clusters: `vanished`, a Map from UID to the time; `alive`, a Set of UIDs.
 * Gleaner: `records` of deletes; `strays` and `backups`, Sets of UIDs; `chain`, from `audit verify`; `pauses`.
 */
export function judge({ dependents, lives, outages, exits, vanished, alive, records, strays, backups, chain, pauses }) {
  const failures = [];
  const counts = { collected: 0, amidKills: 0, returned: 0, back: 0, strays: 0, wanted: 0 };
  const livesOf = grouped(lives, ({ owner }) => owner);
  const namesakes = grouped(dependents, nameOf);
  const trails = grouped(records, ({ object }) => object.uid);
  const fail = (kind, words, object) =>
    failures.push({ kind, words: object ? `${nameOf(object)}: ${words}` : words, uid: object?.uid });

  const kills = outages.filter(({ target }) => !SERVERS.includes(target)).map(({ from }) => from);
  const [middleKill, lastKill] = [kills.toSorted((a, b) => a - b)[kills.length >> 1], Math.max(...kills)];

  /** It must be back, unless its owner went again before Gleaner had to see it. */
  function judgeReturn(object, time, { from, to = Infinity }) {
    counts.returned++;
    if (namesakes.get(nameOf(object)).at(-1) !== object) counts.back++;
    else if (mustBeWitnessed({ linkedAt: time }, [{ from, to }], outages))
      fail('not put back', `its owner ${object.owner} had just returned`, object);
  }

  function judgeVanished(object, owners) {
    counts.collected++;
    const time = vanished.get(object.uid);
    if (time > middleKill && time < lastKill) counts.amidKills++;
    const wanted = time === undefined ? { why: 'the watch never saw it go' } : wantedAt(time, object, owners);
    if (wanted?.inWindow) judgeReturn(object, time, wanted.life);
    else if (wanted) fail('wrong deletion', wanted.why, object);
    if (!backups.has(object.uid)) fail('missing backup', 'no backup gives it back', object);
  }

  function judgeSurvivor(object, owners) {
    const lost = `its owner ${object.owner} is gone`;
    if (object.decoy || object.kept || owners.some(({ to }) => to === undefined)) counts.wanted++;
    else if (RULES[object.rule].strays === 'Collect') fail('leak', lost, object);
    else if (object.witnessed || mustBeWitnessed(object, owners, outages))
      fail('leak', `${lost}, and the link was in plain view`, object);
    else if (!object.swept && !strays.has(object.uid)) fail('leak', `${lost}, and it does not show as a stray`, object);
    else counts.strays++;
  }

  for (const object of dependents) {
    const fate = alive.has(object.uid) ? 'alive' : object.removed ? 'removed' : 'collected';
    const owners = livesOf.get(object.owner) ?? [];
    if (
      object.putBackFor &&
      !owners.some(({ to = Infinity }) => to > vanished.get(object.putBackFor) - RETURN_WINDOW_MS)
    )
      fail('wrong put-back', `its owner ${object.owner} has not lived since`, object);
    if (fate === 'collected') judgeVanished(object, owners);
    if (fate === 'alive' || object.swept) judgeSurvivor(object, owners);
    const outcomes = (trails.get(object.uid) ?? []).map(({ outcome }) => outcome);
    for (const [kind, words] of faultsOfTrail(outcomes, fate)) fail(kind, words, object);
    trails.delete(object.uid);
  }
  for (const [{ object }] of trails.values()) fail('false record', 'the soak made no such dependent', object);
  for (const life of lives)
    if (life.to === undefined && !alive.has(life.uid)) fail('wrong deletion', `the owner ${life.owner} is gone`);

  if (!chain.intact) fail('broken chain', chain.problem.message);
  for (const words of exits) fail('stoppage', words);
  for (const { reason } of pauses) fail('stoppage', `Gleaner paused itself: ${reason}`);
  if (counts.collected === 0) fail('idle run', 'Gleaner deleted nothing');
  // An overloaded machine starts the services more slowly than they are killed, and then the kills prove nothing.
  if (kills.length >= MANY_KILLS && counts.amidKills === 0)
    fail('idle run', 'Gleaner deleted nothing amid the later kills');
  if (outages.length === 0) fail('idle run', 'nothing was killed');
  return { failures, counts };
}

/** The failures that no waiting can mend, of a run that still goes on at `time`. */
export function judgeSoFar({ dependents, lives, vanished, ...rest }, time) {
  const gone = dependents.filter(({ uid }) => vanished.get(uid) < time - REPLIED_MS);
  const unjudged = { strays: new Set(), backups: vanished, chain: { intact: true }, pauses: [] };
  const uids = new Set(gone.map(({ uid }) => uid));
  const records = rest.records.filter(({ object }) => uids.has(object.uid));
  const alive = new Set(lives.map(({ uid }) => uid));
  const { failures } = judge({ ...rest, ...unjudged, dependents: gone, lives, vanished, records, alive });
  return failures.filter(({ kind }) => ['wrong deletion', 'doubled record', 'false record', 'stoppage'].includes(kind));
}
