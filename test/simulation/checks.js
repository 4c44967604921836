// Holds Gleaner's tables against the truth.
import { verifyLog } from '#store';
import { CLAIM, CONFIG_MAP, SECRET } from './api-server.js';
import { Oracle } from './oracle.js';

const FINAL = ['Deleted', 'AlreadyGone'];
/** A batch that has passed its last check still goes, while its proof is fresh. */
const PAUSE_TAKES_MS = 2100;
/** A name that was deleted so often waits for a person, as `KeepsReturning`. */
const KEEPS_RETURNING = 3;

/** What the built-in collector takes after the object, or has taken. */
const below = (life) =>
  life.children
    .filter(({ object }) => object.metadata.ownerReferences?.some(({ uid }) => uid === life.uid))
    .flatMap((child) => [child, ...below(child)]);

function namesakes(world, { cluster, kind, object: { metadata } }) {
  return world.servers[cluster].lives(kind, metadata.namespace, metadata.name);
}

async function checkBackups(world, sql, lives, when) {
  const backups = await sql.rows(
    `select cluster, uid, key_id as "keyId", encode(sealed, 'base64') as sealed from backups where uid = any($1::text[])`,
    lives.map(({ uid }) => uid),
  );
  const held = new Set(backups.map((backup) => JSON.stringify(world.cipher.open(backup))));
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
  const logged = await sql.rows(
    `select time, data from events where uid is null and type = 'windows.changed' order by id`,
  );
  // The first windows hold from the start, whenever they were recorded.
  const windowSets = [
    { time: 0, windows: world.windows.slice(0, 1) },
    ...logged.map(({ time, data: { windows } }) => ({ time: time.getTime(), windows })),
  ];
  for (const deletion of deletions) {
    const policies = Oracle.inForce(sets, deletion.sentAt).flatMap((set) => set.policies);
    const objection = world.oracle.objection(deletion, policies);
    if (objection) world.fail('wrong deletion', `${deletion.life.uid} was deleted, but ${objection}`, deletion.life);
    else if (world.oracle.neededWindow(deletion, policies)) world.count('deletions just after a change');
    const { life, sentAt } = deletion;
    const closed = world.oracle.closedWindow(deletion, Oracle.inForce(windowSets, deletion.sentAt));
    if (closed) world.fail('wrong deletion', `${life.uid} was deleted while the window ${closed} was closed`, life);
    if (life.object.metadata.annotations['gleaner.dev/keep-until']) world.count('deletions after a keep-until');
    const claim = below(life).find(({ kind }) => kind === CLAIM);
    if (claim) world.fail('wrong deletion', `${life.uid} took the claim ${claim.uid} along unasked`, life);
    if (
      world.faults.pauses.some(
        ({ cluster, from, to }) => cluster === life.cluster && from + PAUSE_TAKES_MS < sentAt && sentAt < to,
      )
    )
      world.fail('wrong deletion', `${life.uid} was deleted during a pause`, life);
  }
  const intents = await sql.rows(
    'select uid from intents where uid = any($1::text[])',
    lives.map(({ uid }) => uid),
  );
  const intended = new Set(intents.map(({ uid }) => uid));
  for (const life of lives)
    if (!intended.has(life.uid)) world.fail('no intent', `${life.uid} was deleted without an intent`, life);
  const secrets = lives.flatMap(below).filter(({ kind, died }) => kind === SECRET && !died);
  await checkBackups(world, sql, [...lives, ...secrets], 'at the deletion');
}

/** The live proof would hide a false death from the other checks, so the log is checked for them too. */
export async function checkDeaths(world, sql) {
  const deaths = await sql.rows(
    `select id, uid, time from events where type = 'object.deleted' and id > $1 order by id`,
    world.lastDeathChecked,
  );
  world.lastDeathChecked = deaths.at(-1)?.id ?? world.lastDeathChecked;
  for (const { uid, time } of deaths) {
    const life = world.lives.get(uid);
    if (life.died?.at <= time.getTime()) continue;
    world.fail('false death', `the log has ${uid} gone while it lived`, life);
  }
}

function checkTakenAlong(world, life, finals, record) {
  world.count('objects taken along');
  if (finals.length !== 1 || record.takenWith?.uid !== life.wentWith.uid)
    world.fail(
      'wrong record',
      `${life.uid} went with ${life.wentWith.uid}, and its trail reads [${finals.join(', ')}]`,
      life,
    );
}

/** An object of a living owner must be back, or reported if that was `forbidden`, and a deletion that was confirmed must be recorded as Gleaner's own. */
function checkAftermath(world, life, record, forbidden) {
  if (world.oracle.isOwnedSinceDeletion(life, world.documents)) {
    world.count('put-backs that the oracle demands');
    for (const lost of [life, ...below(life).filter(({ kind, died }) => kind === SECRET && died)])
      if (forbidden.has(lost.uid)) world.count('put-backs that were forbidden, and reported');
      else if (namesakes(world, lost).at(-1) === lost)
        world.fail('not put back', `${lost.uid} is gone, and its owner has lived since before that`, life);
  }
  const { confirmed, process, sentAt } = life.deletion;
  const executors = world.services.during('executor', sentAt, Date.parse(record?.time));
  if (confirmed && record?.outcome === 'AlreadyGone' && executors.every((each) => each === process))
    world.fail('wrong record', `${process.name} deleted ${life.uid}, and recorded that it was gone already`, life);
}

/** One claim holds up the whole plan, and so does one name that keeps returning. */
function waitsForAPerson(history) {
  const deletions = (name) => history.api.lives(CONFIG_MAP, history.namespace, name).filter(({ died }) => died).length;
  return history.below === CLAIM || history.names.some((name) => deletions(name) >= KEEPS_RETURNING);
}

/** What has expired, or is unused, shares its plan with its like in the namespace. */
const planOf = ({ family, api, namespace }) => `${family} ${api.name} ${namespace}`;

/** Notes which objects Gleaner has `forgotten`. It must not forget one that it deleted. */
async function checkPruning(world, sql) {
  const [{ uids }] = await sql.rows(`select coalesce(json_agg(uid), '[]') as uids from objects`);
  const recorded = new Set(uids);
  for (const life of world.lives.values()) {
    life.forgotten = !recorded.has(life.uid);
    if (life.forgotten && life.collected)
      world.fail('pruned early', `${life.uid} was collected, and its history is gone`, life);
  }
}

export async function checkEnd(world, sql) {
  await checkPruning(world, sql);
  const policies = world.documents;
  const waitingPlans = new Set(world.histories.filter(waitsForAPerson).map(planOf));
  // An orphan whose lifetime has ended too is in the plan of what has expired.
  const sharesPlan = (life, demand) =>
    demand !== 'orphan' || policies.some(({ spec }) => world.oracle.time.mayExpire(life, spec));
  const waits = (life, demand) =>
    waitsForAPerson(life.history) || (sharesPlan(life, demand) && waitingPlans.has(planOf(life.history)));
  const [records, lastRecords] = [new Map(), new Map()];
  for (const { record } of await sql.rows(
    `select record from audit where record ->> 'action' = 'Delete' order by id`,
  )) {
    records.set(record.object.uid, [...(records.get(record.object.uid) ?? []), record.outcome]);
    if (FINAL.includes(record.outcome)) lastRecords.set(record.object.uid, record);
    if (record.outcome === 'Refused') world.count('refusals by the executor');
  }
  const failed = await sql.rows(
    `select uid from gleaner_audit where action = 'Restore' and outcome = 'Failed' and message like '%forbidden%gleaner restore%'`,
  );
  const forbidden = new Set(failed.map(({ uid }) => uid));
  for (const life of world.lives.values()) {
    const outcomes = records.get(life.uid) ?? [];
    const finals = outcomes.filter((outcome) => FINAL.includes(outcome));
    if (life.wentWith?.collected) {
      checkTakenAlong(world, life, finals, lastRecords.get(life.uid));
      continue;
    }
    const right = life.collected
      ? finals.length === 1 && outcomes.includes('Intended')
      : finals.length <= (life.died ? 1 : 0) && !finals.includes('Deleted');
    if (!right) world.fail('wrong record', `the trail of ${life.uid} reads [${outcomes.join(', ')}]`, life);
    if (life.collected) checkAftermath(world, life, lastRecords.get(life.uid), forbidden);
    const demand = life.kind === CONFIG_MAP && world.oracle.demand(life, policies);
    if (!demand || waits(life, demand)) continue;
    if (!life.died) world.fail('leak', `${life.uid} should have gone (${demand}), and is still there`, life);
    else if (life.collected) world.count(`deletions that the oracle demands: ${demand}`);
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
  const newest = tables.map((table) => `(select count(*) || ':' || sum(hashxid(xmin)) from ${table}) as ${table}`);
  return JSON.stringify(await sql.rows(`select ${newest.join(', ')}`));
}
