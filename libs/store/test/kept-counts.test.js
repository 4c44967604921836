import fc from 'fast-check';
import { VERDICTS } from '#contracts';
import {
  countAudit,
  countFindings,
  foldCounts,
  groupFindings,
  notePlanNamespaces,
  openInMemory,
  pruneAudit,
  readPolicyCounts,
  readStatus,
  readVitals,
  scopedDatabase,
  summarizePlans,
} from '#store';
import { expectExactCounts } from '../../../test/support/plain-counts.js';
import { FLEET, WRITES } from '../../../test/support/random-writes.js';
import { reset } from '../../../test/support/reset-database.js';
import { countRowsRead } from '../../../test/support/rows-read.js';
import { readBlindness, restsOnBlind } from '../src/clusters/blindness.js';
import { recount } from '../src/counts/fold.js';
import { countQueued } from '../src/counts/queue.js';

const RUNS = { seed: Number(process.env.SEED ?? 20), numRuns: Number(process.env.RUNS ?? 5), endOnFailure: true };
const HOUR_MS = 3_600_000;
const START = Date.parse('2026-01-31T20:30:00Z');
const SCOPES = [
  [{ clusters: ['east'] }],
  [{ namespaces: ['shop', 'shop-?', 'b*'] }],
  [{ clusters: ['*st'], namespaces: ['*-1'] }, { clusters: ['west'] }, { namespaces: ['bank'] }],
];
const LISTS = [{}, { all: true }, ...VERDICTS.map((verdict) => ({ verdict }))];

let [database, now] = [];
beforeAll(async () => {
  database = await openInMemory();
  database.clock = () => now;
});
afterAll(() => database.close());

const run = (text, ...values) => database.read((sql) => sql.rows(text, ...values));
const write = (name, n) => database.transaction((sql) => WRITES[name](sql, n));

async function start() {
  now = START;
  await database.transaction(reset);
  await run(FLEET);
}

async function foldAll() {
  while (await database.read(notePlanNamespaces));
  // The second time is for the number of groups, which the first changes.
  for (let times = 0; times < 2; times++) while (await foldCounts(database));
}

const plansSeen = (scope) => scopedDatabase(database, scope).read((sql) => sql.rows('select id from plans order by 1'));

const UPKEEP = {
  foldSome: (n) => foldCounts(database, 1 + (n % 60)),
  fold: () => foldCounts(database),
  async notePlans(n) {
    const before = await plansSeen(SCOPES[1 + (n % 2)]);
    await database.read(notePlanNamespaces);
    expect(await plansSeen(SCOPES[1 + (n % 2)])).toEqual(before);
  },
  pruneTrail: () => pruneAudit(database, 5 * HOUR_MS),
  recount: () => database.transaction(recount),
};

test('every count equals a plain count, for any caller, whatever was written and however much was folded', async () => {
  const names = [...Object.keys(WRITES), ...Object.keys(UPKEEP), 'create', 'judge', 'record', 'foldSome', 'fold'];
  const steps = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat()), { minLength: 40, maxLength: 40 });
  const seen = new Set();
  let checks = 0;
  await fc.assert(
    fc.asyncProperty(fc.noBias(steps), async (script) => {
      await start();
      for (const [i, [name, n]] of [['create', script[0][1]], ['judge', 1], ...script].entries()) {
        now += HOUR_MS / 3;
        await (UPKEEP[name]?.(n) ?? write(name, n));
        if (i % 14 !== 13) continue;
        const deletions = [{}, { countBy: 'day', since: '2026-01-31T22:00:00Z' }, { countBy: 'month' }][n % 3];
        const asked = { lists: [LISTS[checks++ % LISTS.length]], deletions };
        for (const caller of [database, scopedDatabase(database, SCOPES[(n >> 2) % SCOPES.length])])
          for (const [what, lines] of Object.entries(await expectExactCounts(caller, asked)))
            if ((lines.items ?? lines).length === 0) seen.add(what);
            else seen.add(what).add(`some ${what}`);
      }
    }),
    RUNS,
  );
  expect([...seen].filter((what) => !what.startsWith('some ') && !seen.has(`some ${what}`))).toEqual([]);
});

test("a finding's own streams say what the list of blind streams says, also when that is long", async () => {
  await start();
  await run(`insert into streams (cluster, kind, watcher, epoch, next_number, past_epochs, phase, listed, paths, list_started_at, list_count, heard_at)
    select 'east', 'K' || n, 'w', '', 0, '{}', 'stopped', true, '{}', now(), 0, now() from generate_series(1, 60) n`);
  for (const [n, name] of ['create', 'judge', 'stream', 'stream', 'watcher'].entries()) await write(name, n);
  const blind = await database.read(readBlindness);
  const rows = await run(`select basis, ${restsOnBlind('basis', '$1')} as rests from findings`, new Date(now));
  expect(new Set(rows.map(({ rests }) => rests))).toEqual(new Set([true, false]));
  expect(rows.map(({ rests }) => rests)).toEqual(rows.map(({ basis }) => basis.some((key) => blind.has(key))));
  await expectExactCounts(database, { lists: LISTS.slice(0, 3) });
});

test('beyond the start of a long queue, each entry counts as an object', async () => {
  await start();
  await run(`insert into dirty (cluster, object_id) select 'east', unnest('{1,1,2,3,3,3}'::bigint[])`);
  for (const [most, expected] of [
    [7, 3],
    [6, 3],
    [3, 5],
  ])
    expect(await database.read((sql) => countQueued(sql, most))).toBe(expected);
});

test('nothing is left of counts that have fallen to zero', async () => {
  await start();
  for (const name of ['create', 'judge', 'plan', 'terminate']) await write(name, 1);
  await foldAll();
  await run('delete from findings; delete from dirty; delete from objects; delete from plan_items; delete from plans');
  await foldAll();
  const left = `select counted from cluster_counts union select counted from namespace_counts
    union select counted from count_changes union select 'owners' from owner_counts`;
  expect(await run(left)).toEqual([{ counted: 'streams' }]);
});

/** Adds objects, each with its finding, its entry in the queue, a finished plan and a record, and streams without objects. */
const GROW = (from, to) => `
  insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
  select 'east', 'ConfigMap', n, case when n <= 20 then 'shop' else 'n' || n / 10 end, n, '{}', '{}', now(), false from generate_series(${from}, ${to}) n;
  insert into findings (object_id, policy, verdict, reason, message, owners, basis, digest, since, written_at, policy_digest, owner_keys,
    object_cluster, object_namespace)
  select id, 'a', 'Orphan', '', '', '[]', '{east/Secret}', '', now(), now(), '', array[id / 10], cluster, namespace from objects where id >= ${from};
  insert into plans (id, policy, cluster, state, policy_digest, loss, owner, owner_key, cause, created_at, due_at, namespaces)
  select id, 'a', cluster, 'Done', '', '', '{}', '', '', now(), now(), array[namespace] from objects where id >= ${from};
  insert into audit (id, time, hash, record)
  select id, '2026-01-31', '', jsonb_build_object('outcome', 'Deleted', 'object', to_jsonb(o)) from objects o where id >= ${from};
  insert into streams (cluster, kind, watcher, epoch, next_number, past_epochs, phase, listed, paths, list_started_at, list_count, heard_at)
  select 'west', 'K' || n, 'w', '', 0, '{}', 'watching', true, '{}', now(), 0, now() from generate_series(${from}, ${to}) n`;

test('no screen reads more rows when there are ten times as many objects, findings, plans, records and streams', async () => {
  const questions = {
    status: (sql) => readStatus(sql, { streams: 'blind' }),
    findings: countFindings,
    deletions: (sql) => countAudit(sql, { countBy: 'day', outcome: 'Deleted' }),
  };
  const ofTheFleet = {
    gauges: readVitals,
    policies: readPolicyCounts,
    groups: (sql) => groupFindings(sql, { limit: 3 }),
    waiting: (sql) => summarizePlans(sql, { state: 'NeedsApproval' }),
    reported: (sql) => summarizePlans(sql, { state: 'Reported' }),
  };
  const rowsRead = (caller, question) =>
    caller.snapshot(async (sql) => (await countRowsRead(sql.unscoped, () => question(sql))).total);
  await start();
  await run(`update streams set blind = 'forbidden' where cluster = 'west'`);
  const team = scopedDatabase(database, [{ namespaces: ['shop'] }]);
  const asked = [
    ...Object.entries({ ...questions, ...ofTheFleet }).map(([name, question]) => [name, database, question]),
    ...Object.entries(questions).map(([name, question]) => [`a team's ${name}`, team, question]),
  ];
  const most = new Map();
  for (const [from, to] of [
    [1, 300],
    [301, 3000],
  ]) {
    await run(GROW(from, to));
    await foldAll();
    await run('vacuum analyze');
    for (const [name, caller, question] of asked) {
      const rows = await rowsRead(caller, question);
      if (!most.has(name)) most.set(name, rows + 20);
      expect([name, rows]).toEqual([name, Math.min(rows, most.get(name))]);
    }
  }
});
