// A data folder moves into Postgres, and a fleet goes on with its work.
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { closeAll, exists, until } from '../lab/index.js';
import { makeTeam, policy } from '../support/fixtures.js';
import { openStage } from '../support/stage.js';

const POLICIES = [policy('acts', { dependents: { kinds: ['Secret'] } }), policy('asks', { mode: 'Approve' })];
const ODD = 'quotes " \' \\ (a,b) {c} NULL \t é 🌾';
const MOVER = { username: 'mover', password: 'sesame' };
const LOCAL = { env: { GLEANER_SERVER: undefined } };

let single, fleet, k, before, lastOwner;
const made = {};
const data = { large: randomBytes(700_000).toString('base64') };

const urlOf = (database, login) => Object.assign(new URL(fleet.postgres.url), { pathname: database, ...login }).href;
const ask = (database, text) => fleet.postgres.query(text, undefined, urlOf(database));
const migrate = (database, ...more) =>
  single.cli('migrate', '--data-dir', single.dataDir, '--to', urlOf(database, MOVER), ...more);
const planOf = (stage, object, state) =>
  until(`a ${state} plan for ${object.name}`, async () =>
    (await stage.list('plans')).find(
      (plan) => plan.state === state && plan.objects.some(({ uid }) => uid === object.uid),
    ),
  );

beforeAll(async () => {
  single = await openStage({ env: { GLEANER_BACKUP_KEY: undefined } });
  [k] = single.clusters;
  const env = { GLEANER_BACKUP_KEY: undefined, GLEANER_BACKUP_KEY_FILE: join(single.dataDir, 'backup.key') };
  const opening = openStage({ wiring: 'fleet', clusters: [k], env });
  const owners = {};
  for (const [name, policyName, ...dependent] of [
    ['deleted', 'acts', 'Secret', 'a/deleted', { data }],
    ['witnessed', 'acts', 'Secret', 'a/witnessed'],
    ['open', 'asks', 'ConfigMap', 'a/open'],
    ['rejected', 'asks', 'ConfigMap', 'a/rejected'],
  ])
    [owners[name], made[name]] = await makeTeam(k, policyName, name, dependent);
  single.setPolicies(POLICIES);
  await single.start();
  await single.caughtUp();
  lastOwner = owners.witnessed;
  for (const owner of [owners.deleted, owners.open, owners.rejected]) await k.remove(owner);
  await planOf(single, made.deleted, 'Done');
  await planOf(single, made.open, 'NeedsApproval');
  await single.ok('reject', (await planOf(single, made.rejected, 'NeedsApproval')).id, '--reason', ODD);
  before = { plans: await single.list('plans'), trail: await single.list('audit') };

  fleet = await opening;
  fleet.setPolicies(POLICIES);
  // As on a managed service, the role is no superuser. Its settings change how values are written as text.
  for (const statement of [
    'create role mover login',
    `alter role mover set timezone = 'Asia/Kathmandu'`,
    `alter role mover set bytea_output = 'escape'`,
    'alter database postgres owner to mover',
    'create database other owner mover',
  ])
    await ask('postgres', statement);
}, 300_000);
afterAll(closeAll);

test('a folder that is in use, a folder without a database and a wrong URL are refused', async () => {
  expect(await migrate('postgres')).toMatchObject({ status: 1, stderr: expect.stringContaining('is locked') });
  await single.stop();
  const nowhere = join(single.dir, 'nowhere');
  const empty = await single.cli('migrate', '--data-dir', nowhere, '--to', urlOf('postgres', MOVER));
  expect([empty.stderr, existsSync(nowhere)]).toEqual([expect.stringContaining('holds no database'), false]);
  const { stderr } = await migrate('missing');
  expect(stderr).toContain('check --to');
  expect(stderr).not.toContain('sesame');
});

test.each(['clusters', 'policy_sets'])('a database with %s is refused, and is not even upgraded', async (table) => {
  await ask('other', `set role mover; create table ${table} as select 'main' as name`);
  expect(await migrate('other')).toMatchObject({ status: 1, stderr: expect.stringContaining('already holds') });
  expect(await ask('other', 'select relname from pg_stat_user_tables')).toEqual([{ relname: table }]);
  await ask('other', `drop table ${table}`);
});

test('the move keeps the head of the chain, and the trail stays append-only', async () => {
  const { status, stdout, stderr } = await migrate('postgres', '-o', 'json');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(JSON.parse(stdout)).toMatchObject({
    rows: { audit: before.trail.length, plans: before.plans.length },
    audit: { intact: true, records: before.trail.length, head: before.trail.at(-1).hash },
    backupKey: join(single.dataDir, 'backup.key'),
  });
  expect(stdout).not.toContain('sesame');
  expect(await ask('postgres', `select tgname from pg_trigger where tgenabled <> 'O'`)).toEqual([]);
});

test('the folder cannot be used or moved a second time by mistake', async () => {
  const refusal = { status: 1, stderr: expect.stringContaining('was moved to Postgres') };
  expect(await single.cli('plans', '--data-dir', single.dataDir, LOCAL)).toMatchObject(refusal);
  expect(await migrate('postgres')).toMatchObject(refusal);
  expect(await migrate('other')).toMatchObject(refusal);
});

test('a fleet has the plans, the trail, the witnessed links and the backups, and goes on with them', async () => {
  await k.remove(lastOwner);
  await fleet.start();
  await fleet.collected(made.witnessed);
  expect((await fleet.get('status')).pauses).toEqual([]);
  expect((await fleet.list('plans')).slice(0, before.plans.length)).toEqual(before.plans);
  expect((await fleet.list('audit')).slice(0, before.trail.length)).toEqual(before.trail);

  await fleet.ok('approve', (await planOf(fleet, made.open, 'NeedsApproval')).id);
  await fleet.collected(made.open);
  await fleet.ok('restore', (await planOf(fleet, made.deleted, 'Done')).id);
  expect((await k.read(made.deleted)).data).toEqual(data);
  expect(await exists(made.rejected)).toBe(true);
  await fleet.ok('audit', 'verify', '--anchor', before.trail.at(-1).hash);
  await fleet.ok('replay', '--verify');
});

test('going back to the folder pauses its deletions', async () => {
  rmSync(join(single.dataDir, 'moved'));
  const { pauses } = await single.json('status', '--data-dir', single.dataDir, LOCAL);
  expect(pauses).toMatchObject([{ reason: expect.stringContaining('behind its data folder') }]);
});
