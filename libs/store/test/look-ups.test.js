import { clusterKey, kindKey } from '#ownership';
import {
  appendAudit,
  expireOwnerBackups,
  markObjectsDeleted,
  listAudit,
  openInMemory,
  readFacts,
  readMissing,
  readQueueLengths,
  queueReaders,
  takeQueued,
  touchKeys,
  writeReaders,
} from '#store';
import { countRowsRead } from '../../../test/support/rows-read.js';
import { ownerHash } from '../src/findings/write.js';
import { readDependents } from '../src/forensics/tree/dependents.js';
import { readChildren } from '../src/objects/read.js';
import { pruneObjects } from '../src/pruning/overdue.js';

const [cluster, kind] = ['main', 'ConfigMap'];
let database;
beforeAll(async () => {
  database = await openInMemory();
});
afterAll(() => database.close());

const FILL = `
  insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
  select $1, $2, 'u' || n, 'space', 'n' || n,
    jsonb_build_object('metadata', jsonb_build_object('uid', 'u' || n, 'namespace', 'space', 'name', 'n' || n)),
    '{}', now(), false
  from generate_series(1, $3::integer) n`;

/** Gives the result of `work`, and the rows that it read in a table. */
async function reading(sql, table, work) {
  const { result, byTable } = await countRowsRead(sql, work);
  return [result, byTable[table]];
}

// A first list fills the table long before anything analyzes it.
describe.each([100, 5000])('among %i objects of one kind, without statistics', (count) => {
  beforeAll(() =>
    database.transaction(async (sql) => {
      await sql.rows('truncate objects');
      await sql.rows(FILL, cluster, kind, count);
    }),
  );

  test.each([
    ['UID', { uid: 'u7' }],
    ['name', { name: 'n7' }],
    ['namespace and name', { namespace: 'space', name: 'n7' }],
  ])('a look-up by %s reads one row', (_, query) =>
    database.transaction(async (sql) => {
      const [[facts], read] = await reading(sql, 'objects', () =>
        readFacts(sql, [{ type: 'objects', cluster, kind, dead: true, ...query }]),
      );
      expect(facts.map(({ object }) => object.metadata.uid)).toEqual(['u7']);
      expect(read).toBe(1);
    }),
  );

  test('what a list lacks costs one pass, and one row for each missing object', () =>
    database.transaction(async (sql) => {
      const [missing, read] = await reading(sql, 'objects', () => readMissing(sql, [{ cluster, kind }], 20));
      expect(missing).toHaveLength(20);
      expect(read).toBeLessThanOrEqual(count + 20);
    }));
});

test('a look-up by name reads no namesake in another cluster', () =>
  database.transaction(async (sql) => {
    await sql.rows('truncate objects');
    for (let n = 0; n < 30; n++) await sql.rows(FILL, `cluster-${n}`, kind, 20);
    const query = { type: 'objects', cluster: 'cluster-7', kind, dead: true, name: 'n7' };
    const [[facts], read] = await reading(sql, 'objects', () => readFacts(sql, [query]));
    expect([facts.length, read]).toEqual([1, 1]);
  }));

test('a look-up of children reads no other object, though it was planned for an empty table', () =>
  database.routine.transaction(async (sql) => {
    const children = () => readChildren(sql, [{ cluster, uid: 'u7' }]);
    await sql.rows('truncate objects');
    await children();
    await sql.rows(FILL, cluster, kind, 5000);
    const [, read] = await reading(sql, 'objects', children);
    expect(read).toBe(0);
  }));

// The statistics are those of the queue before a first list filled it.
describe.each([
  [0, 1],
  [100, 1],
  [100, 20],
  [2000, 1000],
])('a long queue that had %i entries in %i clusters', (entries, clusters) => {
  const FILL_BEFORE = `insert into dirty (cluster, object_id) select 'cluster-' || n % $2, -n from generate_series(1, $1::integer) n`;
  const measure = (work) =>
    database.routine.transaction(async (sql) => {
      await sql.rows(FILL_BEFORE, entries, clusters);
      await sql.rows('analyze dirty');
      await sql.rows('insert into dirty (cluster, object_id) select $1, generate_series(1, 20000)', cluster);
      const measured = await reading(sql, 'dirty', () => work(sql));
      await sql.rows('truncate dirty');
      return measured;
    });

  test('is counted only up to the limit', async () => {
    expect(await measure((sql) => readQueueLengths(sql, [cluster]))).toEqual([new Map([[cluster, 10_000]]), 10_000]);
  });

  test('gives up a batch without being read whole', async () => {
    const [, read] = await measure((sql) => takeQueued(sql, new Map([[cluster, 100]])));
    expect(read).toBe(200);
  });
});

test("no index has the expression `|| ''`, with which look-ups keep off indexes", async () => {
  const indexes = await database.read((sql) => sql.rows(`select indexdef from pg_indexes where schemaname = 'public'`));
  expect(indexes.length).toBeGreaterThan(50);
  expect(indexes.filter(({ indexdef }) => indexdef.includes("|| ''::text"))).toEqual([]);
});

test('spreading reads only the readers of its keys, though one owner has nearly all objects', () =>
  database.transaction(async (sql) => {
    await sql.rows('insert into reads select key, n from generate_series(1, 2) key, generate_series(1, 5000) n');
    await sql.rows('analyze reads');
    await touchKeys(
      sql,
      ['a', 'b', 'c'].map((uid) => `uid|${cluster}|${uid}`),
    );
    const [, read] = await reading(sql, 'reads', () => queueReaders(sql, [cluster], Date.now()));
    expect(read).toBe(0);
  }));

test.each([kindKey(cluster, 'Team'), clusterKey(cluster)])('%s has one row, and queues just its readers', (key) =>
  database.transaction(async (sql) => {
    await sql.rows('truncate objects, readers, reads, wide_reads, dirty restart identity');
    await sql.rows(FILL, cluster, kind, 4);
    const reader = (id, ...keys) => ({ id, cluster, kind, keys: new Set(keys) });
    await writeReaders(sql, [reader('1', key), reader('2', 'other'), reader('3', key, 'other')], [cluster]);
    expect(await sql.rows('select from wide_reads')).toHaveLength(1);
    await touchKeys(sql, [key]);
    await queueReaders(sql, [cluster], Date.now());
    expect((await takeQueued(sql, new Map([[cluster, 10]]))).queued.map(({ fact }) => fact.id)).toEqual(['1', '3']);
  }),
);

test.each([
  ['no index', { seen: true }, 1],
  ['the indexes if it orphans', { seen: true, orphaning: true }, 0],
])('a deletion among many objects writes to %s', (_, deletion, unindexed) =>
  database.transaction(async (sql) => {
    await sql.rows('truncate objects restart identity');
    await sql.rows(FILL, cluster, kind, 500);
    const count = async () =>
      (await sql.rows(`select pg_stat_get_xact_tuples_hot_updated('objects'::regclass)::integer as count`))[0].count;
    const before = await count();
    await markObjectsDeleted(sql, [{ fact: { id: '7', deletion, livedUntil: 1 }, goneAt: 1 }]);
    expect((await count()) - before).toBe(unindexed);
  }),
);

describe('in a long trail', () => {
  const deletion = (_, n) => ({
    actor: 'gleaner',
    action: 'Delete',
    outcome: 'Deleted',
    object: { cluster, kind, namespace: `space-${n}`, name: `n${n}`, uid: `u${n}` },
    owners: ['first', 'second'].map((name) => ({
      cluster,
      kind: 'Team',
      name: `${name}-${n}`,
      uid: `${name}-uid-${n}`,
    })),
  });
  beforeAll(() =>
    database.transaction(async (sql) => {
      await appendAudit(sql, Array.from({ length: 5000 }, deletion));
      await sql.rows('analyze audit');
    }),
  );

  test.each([{ namespace: 'space-7' }, { owner: 'second-7' }, { owner: 'team/first-7' }, { owner: 'first-uid-7' }])(
    'the filter %j reads few records',
    (filter) =>
      database.transaction(async (sql) => {
        const [{ items }, read] = await reading(sql, 'audit', () => listAudit(sql, filter));
        expect(items.map(({ object }) => object.name)).toEqual(['n7']);
        expect(read).toBeLessThan(10);
      }),
  );
});

// The index on `until` is for pruning. A look-up that took it would read the whole history for each owner.
describe.each([0, 100, 30_000])('among past findings that were %i when they were analyzed', (analyzed) => {
  const FILL_PAST = `
    insert into past_findings (
      object_id, policy, verdict, reason, message, owners, basis, digest, since, written_at, policy_digest, owner_keys, until, final, plan_id)
    select -n, 'teams', 'Orphan', 'OwnerDeleted', repeat('x', 400), '[]', '{}', '', now(), now(), '', array[n % 2000],
      now() + n * interval '1 ms', true, 'plan'
    from generate_series(1, $1::integer) n`;
  const hourAgo = () => new Date(Date.now() - 3_600_000).toISOString();

  beforeAll(() =>
    database.transaction(async (sql) => {
      await sql.rows('truncate objects, past_findings, owner_backups restart identity');
      await sql.rows(FILL_PAST, analyzed);
      await sql.rows('analyze past_findings');
      await sql.rows(FILL_PAST, Math.max(0, 2000 - analyzed));
      await sql.rows(FILL, cluster, kind, 1);
      await sql.rows(`update objects set gone_at = now() - interval '1 day', lived_until = now() - interval '1 day'`);
      await sql.rows(
        `insert into owner_backups (cluster, kind, uid, owner_key, epoch, key_id, time, left_at)
         values ($1, $2, 'u1', -1, '', '', now(), now() - interval '1 day')`,
        cluster,
        kind,
      );
    }),
  );

  test.each([
    ["the expiry of an owner's backup", (sql) => expireOwnerBackups(sql, 3_600_000)],
    ['the pruning of an object', (sql) => pruneObjects(sql, ['1'], hourAgo(), { kinds: [], lastGone: {} })],
  ])("%s reads no other owner's", (_, prune) =>
    database.routine.transaction(async (sql) => {
      expect(await reading(sql, 'past_findings', () => prune(sql))).toEqual([1, 0]);
    }),
  );

  test("a tree reads no other owner's", () =>
    database.routine.transaction(async (sql) => {
      const object = { cluster, kind: 'Team', name: 'red', uid: 'red' };
      await sql.rows('truncate objects restart identity');
      await sql.rows(FILL, cluster, kind, 1);
      await sql.rows(
        'update past_findings set object_id = 1, owner_keys = array[$1::bigint], owners = $2::text::jsonb where object_id = -1000',
        ownerHash(object),
        JSON.stringify([object]),
      );
      const owner = { node: { object, gone: { time: hourAgo() } } };
      const [[{ some }], read] = await reading(sql, 'past_findings', () =>
        readDependents(sql, [owner], { each: 50, all: 500 }),
      );
      expect(some.map(({ vertex }) => vertex.node.object.uid)).toEqual(['u1']);
      expect(read).toBeLessThan(10);
    }));
});
