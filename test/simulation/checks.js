// Holds Gleaner's tables against the truth.
import { verifyLog } from '#store';
import { Oracle } from './oracle.js';

const FINAL = ['Deleted', 'AlreadyGone'];

async function checkBackups(world, sql, lives, when) {
  const backups = await sql.rows(
    `select cluster, uid, key_id as "keyId", encode(sealed, 'base64') as sealed from backups where uid = any($1::text[])`,
    lives.map(({ uid }) => uid),
  );
  const held = new Set(backups.map((backup) => JSON.stringify(world.vault.open(backup))));
  for (const life of lives)
    if (!held.has(JSON.stringify(life.object)))
      world.fail('no backup', `${when}, no backup of ${life.uid} held the version that was deleted`, life);
}

/** Runs at the instant of the deletions, before any service takes another step. */
export async function checkDeletions(world, sql, deletions) {
  const lives = deletions.map(({ life }) => life);
  const sets = (await sql.rows('select time, entries from policy_sets order by id')).map(({ time, entries }) => ({
    time: time.getTime(),
    policies: entries.map(({ document }) => document),
  }));
  for (const deletion of deletions) {
    const policies = Oracle.inForce(sets, deletion.sentAt);
    const objection = world.oracle.objection(deletion, policies);
    if (objection) world.fail('wrong deletion', `${deletion.life.uid} was deleted, but ${objection}`, deletion.life);
    else if (world.oracle.neededWindow(deletion, policies)) world.count('deletions within the window');
  }
  const intents = await sql.rows(
    'select uid from intents where uid = any($1::text[])',
    lives.map(({ uid }) => uid),
  );
  const intended = new Set(intents.map(({ uid }) => uid));
  for (const life of lives)
    if (!intended.has(life.uid)) world.fail('no intent', `${life.uid} was deleted without an intent`, life);
  await checkBackups(world, sql, lives, 'at the deletion');
}

/** The live proof would hide a false death from the other checks, so the log is checked for them too. */
export async function checkDeaths(world, sql) {
  const deaths = await sql.rows(`select uid, time from events where type = 'object.deleted' order by id`);
  for (const { uid, time } of deaths) {
    const life = world.lives.get(uid);
    if (life.died?.at <= time.getTime()) continue;
    world.fail('false death', `the log has ${uid} gone while it lived`, life);
  }
}

export async function checkEnd(world, sql) {
  const policies = world.policies.map(({ document }) => document);
  const records = new Map();
  for (const { record } of await sql.rows(
    `select record from audit where record ->> 'action' = 'Delete' order by id`,
  )) {
    records.set(record.object.uid, [...(records.get(record.object.uid) ?? []), record.outcome]);
    if (record.outcome === 'Refused') world.count('refusals by the executor');
  }
  for (const life of world.lives.values()) {
    const outcomes = records.get(life.uid) ?? [];
    const finals = outcomes.filter((outcome) => FINAL.includes(outcome));
    const right = life.collected
      ? finals.length === 1 && outcomes.includes('Intended')
      : finals.length <= (life.died ? 1 : 0) && !finals.includes('Deleted');
    if (!right) world.fail('wrong record', `the trail of ${life.uid} reads [${outcomes.join(', ')}]`, life);
    if (!world.oracle.isWitnessedOrphan(life, policies)) continue;
    if (!life.died) world.fail('leak', `${life.uid} is a witnessed orphan, and is still there`, life);
    else if (life.collected) world.count('deletions that the oracle demands');
  }
  for (const { uid } of await sql.rows(`select uid from intents where state = 'Open' order by uid`))
    world.fail('wrong record', `the intent for ${uid} is still open`, world.lives.get(uid));
  const collected = [...world.lives.values()].filter((life) => life.collected);
  await checkBackups(world, sql, collected, 'at the end');
}

export async function checkLog(world) {
  for (let cursor, more = true; more; more = cursor !== undefined) {
    const { items, next } = await verifyLog(world.database, { cursor });
    for (const { object, message } of items) world.fail('not from the log', message, world.lives.get(object?.uid));
    cursor = next;
  }
}

/** Changes with every write, other than heartbeats and streams' positions. */
export async function readWrites(sql) {
  const tables = ['events', 'audit', 'plans', 'plan_items', 'findings', 'intents', 'backups', 'objects'];
  const newest = tables.map((table) => `(select count(*) || ':' || max(xmin::text::bigint) from ${table}) as ${table}`);
  return JSON.stringify(await sql.rows(`select ${newest.join(', ')}`));
}
