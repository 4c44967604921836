// A pause holds for as long as it has a row, so no reader needs a clock. The planner removes those that have run out.
import { randomBytes } from 'node:crypto';
import {
  type AuditEntry,
  type Decided,
  GLEANER_ACTOR,
  type Pause,
  type PauseDecision,
  type PauseScope,
  type Paused,
  type ResumeDecision,
  UsageError,
  UserError,
  counted,
  iso,
  pauseInWords,
  printable,
  saying,
  scopeInWords,
  timeAhead,
  toSecond,
} from '#contracts';
import { appendAudit } from '../audit/append.js';
import { readClusters } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import { PauseRow } from '../db/entities.js';
import { hashed, storable } from '../db/values.js';
import { appendEvents } from '../log/events.js';
import { readPolicies } from '../policies/policies.js';

/** Whether the plan `p` is paused. */
export const PAUSED = `exists (select from pauses x where x.cluster in ('', p.cluster) and x.policy in ('', p.policy))`;

export const readPauses = (sql: Sql): Promise<PauseRow[]> =>
  sql.manager.find(PauseRow, { order: { time: 'ASC', id: 'ASC' } });

export const toPause = ({ id, name, cluster, policy, actor, reason, time, until }: PauseRow): Pause => ({
  id,
  name: name ?? undefined,
  cluster: cluster || undefined,
  policy: policy || undefined,
  actor,
  reason: reason ?? undefined,
  time: time.toISOString(),
  until: until?.toISOString(),
});

export const listPauses = async (sql: Sql): Promise<Pause[]> => (await readPauses(sql)).map(toPause);

/** Reads the pauses under a lock, so that two requests for the same pause cannot both add a row. */
export async function lockPauses(sql: Sql): Promise<Pause[]> {
  await sql.rows('select pg_advisory_xact_lock($1::bigint)', hashed('gleaner/pauses'));
  return listPauses(sql);
}

const sameScope = (a: PauseScope, b: PauseScope): boolean => a.cluster === b.cluster && a.policy === b.policy;

const endOf = ({ until }: Pick<Pause, 'until'>): number => (until === undefined ? Infinity : Date.parse(until));

const described = (it: Pause): string =>
  `${scopeInWords(it)}, by ${printable(it.actor)}${saying(it.reason)} (${pauseInWords(it)})`;

/** Logs a change, and returns its audit record. */
async function logged(
  sql: Sql,
  action: 'Pause' | 'Resume',
  { id, name, until, cluster, policy }: Pause,
  { actor, reason, message }: { actor: string; reason?: string; message: string },
): Promise<AuditEntry> {
  const [type, what] = [action === 'Pause' ? 'paused' : 'resumed', { policy, pause: { id, name, until } }] as const;
  await appendEvents(sql, [{ type, time: await sql.now(), cluster, data: { ...what, actor, reason } }]);
  return { actor, action, outcome: 'Done', cluster, ...what, reason, message };
}

/** One actor's pause of one scope is known by its name, or else by its reason. A repeat can only make it last longer. */
async function putPause(
  sql: Sql,
  decision: PauseDecision,
  actor: string,
): Promise<{ pause: Pause; trail: AuditEntry[] }> {
  const [{ cluster, policy, name, reason }, pauses, now] = [storable(decision), await lockPauses(sql), await sql.now()];
  const until = decision.until && iso(timeAhead(decision.until, now));
  if (until !== undefined && Date.parse(until) <= now)
    throw new UsageError(`the pause would end at ${toSecond(until)}, which has passed; give a later time`);
  const same = pauses.find(
    (each) =>
      sameScope(each, { cluster, policy }) &&
      each.actor === actor &&
      each.name === name &&
      (name !== undefined || each.reason === reason),
  );
  if (same && endOf(same) >= endOf({ until })) return { pause: same, trail: [] };

  const id = same?.id ?? `pause-${randomBytes(4).toString('hex')}`;
  const pause = { id, name, cluster, policy, actor, reason, time: await sql.timestamp(), ...same, until };
  const end = { until: until === undefined ? null : new Date(until) };
  if (same) await sql.manager.update(PauseRow, { id }, end);
  else
    await sql.manager.insert(PauseRow, {
      ...pause,
      cluster: cluster ?? '',
      policy: policy ?? '',
      time: new Date(now),
      ...end,
    });
  const how = !same ? '' : until === undefined ? ', now with no end' : ' for longer';
  const message = `paused ${scopeInWords(pause)}${how} (${pauseInWords(pause)})`;
  return { pause, trail: [await logged(sql, 'Pause', pause, { actor, reason, message })] };
}

/** Returns the audit record, or none if that pause was in force already. */
export const addPause = async (sql: Sql, decision: PauseDecision, actor: string): Promise<AuditEntry[]> =>
  (await putPause(sql, decision, actor)).trail;

/** A pause of a mistyped name would hold nothing, and look as if it did. */
async function checkNames(sql: Sql, { cluster, policy }: PauseScope): Promise<void> {
  const clusters = [...(await readClusters(sql)).keys()];
  const policies = (await readPolicies(sql)).policies.map(({ name }) => name);
  if (cluster !== undefined && !clusters.includes(cluster))
    throw new UserError(`there is no cluster ${cluster}; \`gleaner cluster list\` names them`);
  if (policy !== undefined && !policies.includes(policy))
    throw new UserError(`there is no policy ${policy}; \`gleaner status\` names them`);
}

export async function pause(sql: Sql, decision: PauseDecision, actor: string): Promise<Paused> {
  await checkNames(sql, decision);
  const { pause, trail } = await putPause(sql, decision, actor);
  await appendAudit(sql, trail);
  const message = trail[0]?.message ?? `${scopeInWords(pause)} was paused already (${pauseInWords(pause)})`;
  return { changed: trail.length > 0, messages: [message], pause };
}

/** Removes some of `all` the pauses, and returns their audit records. */
async function endPauses(
  sql: Sql,
  all: readonly Pause[],
  ended: readonly Pause[],
  by: { actor: string; reason?: string },
): Promise<AuditEntry[]> {
  const trail: AuditEntry[] = [];
  for (const each of ended) {
    await sql.manager.delete(PauseRow, { id: each.id });
    const stillPaused = all.some((other) => sameScope(other, each) && !ended.includes(other));
    const what = `${stillPaused ? 'ended one of the pauses of' : 'resumed'} ${scopeInWords(each)}`;
    const message = `${what}, which ${each.actor} had ${stillPaused ? 'set' : 'paused'}${saying(each.reason)} (${pauseInWords(each)})`;
    trail.push(await logged(sql, 'Resume', each, { ...by, message }));
  }
  return trail;
}

/** The pauses that a decision means. It never picks among several, since one of them may be someone else's freeze. */
function meantBy(decision: ResumeDecision, actor: string, pauses: readonly Pause[]): Pause[] {
  const { id, name, all } = decision;
  const unscoped = sameScope(decision, {});
  // Whoever ends all of theirs need not know that the database was restored meanwhile.
  if (all) return pauses.filter((each) => sameScope(each, decision) && each.actor !== GLEANER_ACTOR);
  const meant = pauses.filter((each) => {
    if (id !== undefined) return each.id === id && (unscoped || sameScope(each, decision));
    if (name === undefined) return sameScope(each, decision);
    return each.name === name && (sameScope(each, decision) || (unscoped && each.actor === actor));
  });
  if (meant.length < 2) return meant;
  const which = name === undefined ? `hold ${scopeInWords(decision)}` : `are named ${printable(name)}`;
  const or = name === undefined ? ', or give --name or --all' : '';
  throw new UsageError(
    [
      `${counted(meant.length, 'pause')} ${which}, so none was ended; run \`gleaner resume ID\` for the one that you mean${or}`,
      ...meant.map((each) => `  ${described(each)}`),
    ].join('\n'),
  );
}

function noSuchPause(decision: ResumeDecision, pauses: readonly Pause[]): string {
  const { id, name, all } = decision;
  const scope = id !== undefined && sameScope(decision, {}) ? '' : ` of ${scopeInWords(decision)}`;
  return all && pauses.some((each) => sameScope(each, decision))
    ? "--all does not end Gleaner's own pause; read its reason, and then give its id"
    : `there was no pause${id === undefined ? '' : ` ${id}`}${scope}${name === undefined ? '' : ` with the name ${name}`}`;
}

export async function resume(sql: Sql, decision: ResumeDecision, actor: string): Promise<Decided> {
  const pauses = await lockPauses(sql);
  const ended = meantBy(storable(decision), actor, pauses);
  if (ended.length === 0) await checkNames(sql, decision);
  const trail = await endPauses(sql, pauses, ended, { actor, reason: decision.reason });
  await appendAudit(sql, trail);
  const done = ended.length > 0 ? trail.flatMap(({ message }) => message ?? []) : [noSuchPause(decision, pauses)];
  const left = pauses.filter((each) => !ended.includes(each)).map((each) => `still paused: ${described(each)}`);
  return { changed: ended.length > 0, messages: [...done, ...left] };
}

/** The database's time, and when the next pause runs out. */
export async function readNextPauseEnd(sql: Sql): Promise<{ now: number; next: number }> {
  const [row] = await sql.rows<{ now: Date; next: Date | null }>(
    'select clock_timestamp() as now, (select min(until) from pauses) as next',
  );
  sql.noteTime(row?.now);
  return { now: await sql.now(), next: row?.next?.getTime() ?? Infinity };
}

/** Postpones the ends of all pauses, after the clock has jumped ahead. */
export async function postponePauses(sql: Sql, ms: number): Promise<void> {
  await lockPauses(sql);
  await sql.rows(`update pauses set until = until + $1::float8 * interval '1 millisecond'`, ms);
}

/** Ends the pauses that had run out at a time, and returns them. */
export async function expirePauses(sql: Sql, time: number): Promise<Pause[]> {
  const pauses = await lockPauses(sql);
  const over = pauses.filter((each) => endOf(each) <= time);
  await appendAudit(sql, await endPauses(sql, pauses, over, { actor: GLEANER_ACTOR, reason: 'the pause ran out' }));
  return over;
}
