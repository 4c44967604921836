// Pauses, rejections, findings and backups as format 1 stored them, taken through the migration.
import { PAUSE_ID, loggedEvent } from '#contracts';
import {
  Database,
  MIGRATIONS,
  appendEvents,
  approvePlans,
  listPauses,
  pause,
  resume,
  scopedDatabase,
  searchObjects,
} from '#store';
import { expectExactCounts } from '../../../test/support/plain-counts.js';
import { Pool } from '../src/db/pool.js';
import { startEngine } from '../src/db/embedded/engine.js';
import { pgliteDriver } from '../src/db/embedded/pglite-pool.js';
import { readPausesOver } from '../src/forensics/why/records.js';

const at = (hour) => `2026-01-01T0${hour}:00:00.123Z`;
const OLD_FINDINGS = [
  ['Released', 'a person rejected plan p-twice; it is being deleted', { cause: { type: 'Rejected', plan: 'p-twice' } }],
  ['Released', 'Team red was deleted with --cascade=orphan', null],
  ['Protected', "Team red was deleted, but it is one of Kubernetes' own", { veto: { type: 'PartOfKubernetes' } }],
  ['Protected', 'Team red was deleted, but it carries the keep mark kor/used', null],
];
let database;
let now = at(1);
const write = (work) => database.transaction(work);

async function rejectedAsFormatOne(plan, ...rejections) {
  await write(async (sql) => {
    await sql.rows(
      `insert into plans (id, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, created_at, due_at, finished_at)
       values ($1, 'teams', '', 'main', '', '{}', '', 'OwnerDeleted', 'Rejected', $2, $2, $2)`,
      plan,
      now,
    );
    const event = (data) => ({ type: 'plan.rejected', time: Date.parse(now), cluster: 'main', data });
    await appendEvents(
      sql,
      rejections.map((each) => event({ plan, reasons: [], uids: [], ...each })),
    );
  });
}

beforeAll(async () => {
  database = new Database(new Pool({ driver: await pgliteDriver(await startEngine()) }));
  database.clock = () => Date.parse(now);
  await database.connect();
  const migrate = (Migration) => write((sql) => new Migration().up(sql.manager.queryRunner));
  await migrate(MIGRATIONS[0]);

  let id = 0;
  const record = (action, more) => {
    const entry = { id: ++id, time: now, action, outcome: 'Done', ...more };
    const text = `with head as (update audit_head set id = $1) insert into audit (id, time, record, hash) values ($1, $2, $3, '')`;
    return write((sql) => sql.rows(text, id, now, entry));
  };
  await record('Pause', { actor: 'eve', cluster: 'main', reason: 'long over' });
  now = at(2);
  await record('Resume', { actor: 'eve', cluster: 'main' });
  await record('Pause', { actor: 'ada', cluster: 'main', policy: 'teams', reason: 'freeze' });
  await write((sql) =>
    sql.rows(`insert into pauses values ('main', 'teams', 'ada', 'freeze', $1), ('', '', 'bob', null, $2)`, now, at(3)),
  );
  await rejectedAsFormatOne('p-twice', { actor: 'eve', reason: 'taken back' }, { actor: 'ada', reason: 'needed' });
  await rejectedAsFormatOne('p-silent', { actor: 'bob' });
  await rejectedAsFormatOne('p-unlogged');
  for (const [id, [reason, message]] of OLD_FINDINGS.entries())
    await write((sql) =>
      sql.rows(
        `insert into findings (object_id, policy, verdict, reason, message, owners, basis, digest, since, written_at, policy_digest, owner_keys)
         values ($1, 'teams', 'Kept', $2, $3, '[]', '{}', '', $4, $4, '', '{}')`,
        1000 + id,
        reason,
        message,
        now,
      ),
    );
  await write((sql) =>
    sql.rows(
      `insert into clusters (name) values ('main');
       insert into objects (id, cluster, kind, uid, namespace, name, snapshot, paths, since, revised) overriding system value
       select 1000 + n, 'main', 'ConfigMap', n, 'a', n, '{}', '{}', now(), false from generate_series(0, ${OLD_FINDINGS.length - 1}) n;
       insert into intents values ('main', 'ns', '', 'p-old', 'Deleted', null, '{}', now());
       insert into backups values ('p-old', 'ns', 'inside', 'main', 'Secret', 'shop', 'till-login', '{}', 'k', '', now())`,
    ),
  );

  for (const Migration of MIGRATIONS.slice(1)) await migrate(Migration);
  now = at(4);
});
afterAll(() => database.close());

test('what was stored before the counts were kept is in them', async () => {
  expect((await expectExactCounts(database)).verdicts).toEqual(['teams Kept false 4']);
  const team = scopedDatabase(database, [{ namespaces: ['a'] }]);
  expect((await expectExactCounts(team)).verdicts).toEqual(['teams Kept false 4']);
});

test('its pauses hold, get ids, and end as new ones do, also in the past', async () => {
  const id = expect.stringMatching(PAUSE_ID);
  const freeze = { id, cluster: 'main', policy: 'teams', actor: 'ada', reason: 'freeze', time: at(2) };
  const pauses = await database.read(listPauses);
  expect(pauses).toEqual([freeze, { id, actor: 'bob', time: at(3) }]);
  expect((await write((sql) => pause(sql, {}, 'bob'))).changed).toBe(false);
  await write((sql) => resume(sql, { id: pauses[0].id }, 'ada'));
  await write((sql) => resume(sql, {}, 'ada'));

  const over = (hour) => database.read((sql) => readPausesOver(sql, 'main', 'teams', Date.parse(at(hour))));
  expect([await over(1), await over(2), await over(4)]).toMatchObject([
    [{ reason: 'long over' }],
    [{ id: pauses[0].id }],
    [],
  ]);
});

test('its events of a pause still read', () => {
  const event = { id: 1, time: at(1), type: 'paused', cluster: 'main', data: { policy: 'teams', actor: 'ada' } };
  expect(loggedEvent.parse(event)).toEqual(event);
});

test.each([
  ['p-twice', 'was rejected by ada at 2026-01-01T02:00:00Z, saying "needed";'],
  ['p-silent', 'was rejected by bob at 2026-01-01T02:00:00Z;'],
  ['p-unlogged', 'was rejected;'],
])('the rejection of %s stands until it is taken back', async (id, words) => {
  const approve = (more) => write((sql) => approvePlans(sql, { plans: [{ id }], ...more }, 'eve'));
  await expect(approve()).rejects.toThrow(`plan ${id} ${words}`);
  expect((await approve({ undoRejection: true })).messages[0]).toContain('the rejection is taken back');
});

test('its findings keep their messages, and gain the evidence that programs act on', async () => {
  const rows = await database.read((sql) =>
    sql.rows('select reason, message, evidence from findings order by object_id'),
  );
  expect(rows.map(Object.values)).toEqual(OLD_FINDINGS);
});

test('what it backed up with a Namespace is found by a search', async () => {
  const { items } = await database.snapshot((sql) => searchObjects(sql, { text: 'LOGIN' }));
  expect(items).toMatchObject([{ object: { namespace: 'shop', name: 'till-login', uid: 'inside' }, state: 'Gone' }]);
});
