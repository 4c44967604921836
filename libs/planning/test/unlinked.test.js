// The short retention of deleted objects that no policy linked.
import fc from 'fast-check';
import { explain } from '#forensics';
import { RESTORED_FROM } from '#ownership';
import { compilePolicy } from '#policy';
import {
  holdPruning,
  openInMemory,
  pruneLog,
  pruneUnlinked,
  readHistory,
  readLog,
  readObjectRecord,
  readTree,
  rebuild,
  reportKubeAudit,
  searchObjects,
  verifyLog,
} from '#store';
import { SLOTS, history } from '../../../test/support/histories.js';
import { auditEvent } from '../../../test/support/kube-audit.js';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, BY_APP, CLAIM, HOUR, PICKED, picking, referenceTo } from '../../../test/support/world.js';
import { RETENTION } from '../../store/src/migrations/1798502400000/retention.js';

let database;
beforeAll(async () => void (database = await openInMemory()));
afterAll(() => database.close());

const ofApp = (app) => ({ labels: { app } });
const mounting = (name) => ({ spec: { volumes: [{ name: 'v', configMap: { name } }] } });
const UNUSED = { mode: 'Approve', owners: [], unusedFor: '10h', strayMinAge: '0s' };

async function start(...specs) {
  const fleet = await ScriptedFleet.start(database, ...(specs.length > 0 ? specs : [{}]));
  return Object.assign(fleet, {
    async pass(hours) {
      await fleet.plan();
      fleet.now += hours * HOUR;
      for (const [cluster, { streams }] of fleet.clusters)
        for (const kind of streams.keys()) fleet.tell(cluster, kind, 'stream.progress');
      await fleet.plan();
    },
    /** An object that lives long enough to be judged. */
    async churn(kind, path, fields, how) {
      const thing = fleet.add(kind, path, fields);
      await fleet.plan();
      fleet.remove(thing, how);
      await fleet.plan();
      return thing;
    },
    /** Two hours later, it prunes what is older than one, and gives the names of the deleted objects that are left. */
    async prune() {
      await fleet.pass(2);
      await pruneUnlinked(database, HOUR);
      await fleet.plan();
      expect((await verifyLog(database, {})).items).toEqual([]);
      return fleet.dead();
    },
    dead: async () =>
      (await fleet.sql('select name from objects where gone_at is not null order by 1')).map(({ name }) => name),
    reasons: async () => (await fleet.plan(), await fleet.verdicts()).map((line) => line.split(' ')[2]),
  });
}

test('an unlinked object goes whole once it is old enough, and each answer owns up to it', async () => {
  const fleet = await start();
  const live = fleet.add('ConfigMap', 'ns/live');
  fleet.change(live, { labels: { a: 'b' } });
  const old = await fleet.churn('ConfigMap', 'ns/old');
  const ref = { resource: 'configmaps', namespace: 'ns', name: 'old' };
  const requests = [
    auditEvent('ada', 'delete', ref, fleet.now, { uid: old.uid }),
    auditEvent('ada', 'deletecollection', { ...ref, name: undefined }, fleet.now),
  ];
  await fleet.pass(1.5);
  expect(await database.transaction((sql) => reportKubeAudit(sql, 'home', requests))).toMatchObject({ added: 2 });
  await fleet.churn('ConfigMap', 'ns/young');

  expect([await pruneUnlinked(database, HOUR), await pruneUnlinked(database, HOUR)]).toEqual([1, 0]);
  const left = await fleet.sql(`select data #>> '{object,metadata,name}' as name from events where uid is not null`);
  expect(left.map(({ name }) => name).sort()).toEqual(['live', 'live', 'young', 'young']);
  for (const table of ['kube_requests', 'log_start', 'deferred_objects', 'past_findings'])
    expect([table, await fleet.sql(`select from ${table}`)]).toEqual([table, []]);
  expect(await fleet.sql('select from readers where object_id not in (select id from objects)')).toEqual([]);

  const [query, unlinkedPrunedBefore] = [{ kind: 'cm', name: 'old' }, new Date(fleet.now - HOUR).toISOString()];
  const said = expect.stringMatching(
    /has no record of ConfigMap old.* no policy linked are not kept if they were deleted/,
  );
  const ask = (read, asked = query) => database.snapshot((sql) => read(sql, asked));
  expect(explain(await ask(readObjectRecord))).toMatchObject({ summary: said, unlinkedPrunedBefore });
  expect(await ask(readHistory)).toMatchObject({ items: [], absence: { message: said }, unlinkedPrunedBefore });
  expect(await ask(searchObjects, { text: 'old' })).toMatchObject({ items: [], unlinkedPrunedBefore });
  await expect(ask(readTree)).rejects.toThrow(
    `what no policy linked was pruned if it went before ${unlinkedPrunedBefore}`,
  );
});

test('a dependent and its owner stay, and so do Namespaces and whatever may have released objects', async () => {
  const retaining = { kind: 'Secret', name: { label: 's' }, retainIf: 'true' };
  const fleet = await start({ owners: [BY_APP, retaining], kinds: ['cm', 'Namespace'] });
  const app = fleet.add(APP, 'ns/owner');
  await fleet.churn('ConfigMap', 'ns/dependent', ofApp('owner'));
  fleet.remove(app);
  await fleet.churn(APP, 'ns/childless');
  await fleet.churn(APP, 'ns/orphaning', {}, 'orphan');
  await fleet.churn('Secret', 'ns/retaining');
  await fleet.churn('Namespace', 'space');
  await fleet.churn('ConfigMap', 'ns/restored', { annotations: { [RESTORED_FROM]: 'x' } });
  expect(await fleet.prune()).toEqual(['dependent', 'orphaning', 'owner', 'restored', 'retaining', 'space']);

  await pruneLog(database, HOUR);
  expect(await fleet.dead()).toEqual(['orphaning', 'retaining']);
});

const RECORDS = [
  [
    'intents',
    `insert into intents (cluster, uid, place, plan_id, state, entry, time) values ('home', $1, '', 'p', 'Deleted', '{}', now())`,
  ],
  [
    'backups',
    `insert into backups (plan_id, target_uid, uid, name_hash, cluster, kind, namespace, name, parents, key_id, sealed, time)
     values ('p', 'container', $1, '', 'home', 'ConfigMap', 'ns', 'x', '{}', 'k', '', now())`,
  ],
  [
    'owner_backups',
    `insert into owner_backups (cluster, kind, uid, owner_key, epoch, key_id, time) values ('home', 'ConfigMap', $1, 0, 'e', 'k', now())`,
  ],
  [
    'unsticks',
    `insert into unsticks (id, actor, reason, dry_run, object, finalizer, state, created_at)
     values ('u', 'ada', '', false, jsonb_build_object('uid', $1::text), 'f', 'Done', now())`,
  ],
];

test('an object with a record or a backup stays', async () => {
  const fleet = await start();
  for (const [table, insert] of [...RECORDS, ['none', 'select $1::text']]) {
    const thing = fleet.add('ConfigMap', `ns/${table}`);
    fleet.remove(thing);
    await fleet.sql(insert, thing.uid);
  }
  expect(await fleet.prune()).toEqual(['backups', 'intents', 'owner_backups', 'unsticks']);
});

test('an object with events from before the upgrade keeps the long retention, also if it is deleted later', async () => {
  const fleet = await start();
  await fleet.churn('ConfigMap', 'ns/dead-then');
  const alive = fleet.add('ConfigMap', 'ns/alive-then');
  await fleet.plan();
  await fleet.sql(/^insert into pruning .*/m.exec(RETENTION)[0]);
  fleet.remove(alive);
  await fleet.churn('ConfigMap', 'ns/new');
  expect(await fleet.prune()).toEqual(['alive-then', 'dead-then']);
  await pruneLog(database, HOUR);
  expect(await fleet.dead()).toEqual([]);
});

describe('an owner that no finding names', () => {
  test.each(['blind', 'late'])('waits while its dependents are %s, and still makes them orphans', async (how) => {
    const fleet = await start();
    const { streams } = fleet.clusters.get('home');
    const { need } = streams.get('ConfigMap');
    if (how === 'blind') fleet.tell('home', 'ConfigMap', 'stream.blind', { reason: '403' });
    streams.delete('ConfigMap');
    const app = fleet.add(APP, 'ns/a');
    fleet.add('ConfigMap', 'ns/x', ofApp('a'));
    fleet.now += 5000;
    fleet.remove(app);
    await fleet.churn(APP, 'ns/childless');
    expect(await fleet.prune()).toEqual(['a', 'childless']);

    fleet.list('home', 'ConfigMap', need);
    expect([await fleet.prune(), await fleet.reasons()]).toEqual([['a'], ['OwnerDeleted']]);
    expect(await fleet.sql('select from deferred_objects')).toEqual([]);
  });

  test('waits while an older object has yet to be judged', async () => {
    const fleet = await start();
    fleet.add('ConfigMap', 'ns/x');
    await fleet.churn(APP, 'ns/a');
    await fleet.pass(2);
    await fleet.sql(`insert into dirty (cluster, object_id) select cluster, id from objects where name = 'x'`);
    expect([await pruneUnlinked(database, HOUR), await fleet.prune()]).toEqual([0, []]);
  });

  test('stays if a judgement looks it up, as the successor that dropped an object', async () => {
    const fleet = await start({ link: PICKED });
    const first = fleet.add(APP, 'ns/a', picking({ app: 'a' }));
    fleet.add('ConfigMap', 'ns/x', ofApp('a'));
    fleet.remove(first);
    const second = fleet.add(APP, 'ns/a', picking({ app: 'b' }));
    await fleet.pass(0.5);
    fleet.remove(second);
    await fleet.churn(APP, 'elsewhere/b', picking({ app: 'a' }));
    expect([await fleet.prune(), await fleet.reasons()]).toEqual([['a', 'a'], []]);
  });

  test('stays behind a namesake that was an owner', async () => {
    const fleet = await start();
    const first = fleet.add(APP, 'ns/a');
    await fleet.churn('ConfigMap', 'ns/x', ofApp('a'));
    fleet.remove(first);
    await fleet.churn(APP, 'ns/a');
    expect(await fleet.prune()).toEqual(['a', 'a', 'x']);
  });

  test('stays behind a namesake that is kept for another reason, and goes after it', async () => {
    const fleet = await start();
    const first = fleet.add(APP, 'ns/a');
    const child = fleet.add('ConfigMap', 'ns/child', { ownerReferences: [referenceTo(first)] });
    await fleet.plan();
    fleet.remove(first);
    await fleet.churn(APP, 'ns/a');
    expect(await fleet.prune()).toEqual(['a', 'a']);
    fleet.remove(child);
    await fleet.pass(2);
    await pruneLog(database, HOUR);
    expect(await fleet.prune()).toEqual([]);
  });

  test('stays if the link crosses clusters', async () => {
    const fleet = await start({ link: { ...BY_APP, cluster: 'hub' } });
    fleet.remove(fleet.add(APP, 'ns/a', {}, 'hub'));
    expect(await fleet.prune()).toEqual(['a']);
  });

  test('goes if it lacks the labels by which a link in its namespace selects', async () => {
    const fleet = await start({ link: { kind: 'Secret', labels: { owner: 'helm', name: { label: 'app' } } } });
    fleet.add('ConfigMap', 'ns/x', ofApp('a'));
    await fleet.churn('Secret', 'ns/token', { labels: { owner: 'ci', name: 'b' } });
    await fleet.churn('Secret', 'ns/release', { labels: { owner: 'helm', name: 'b' } });
    expect(await fleet.prune()).toEqual(['release']);
  });
});

test('what lies above a linked or a live object by ownerReferences stays', async () => {
  const fleet = await start();
  const under = (owner, more) => ({ ownerReferences: [referenceTo(owner)], ...more });
  const [top, job, parent] = ['top', 'job', 'parent'].map((name) => fleet.add('ConfigMap', `ns/${name}`));
  const middle = await fleet.churn('ConfigMap', 'ns/middle', under(top));
  await fleet.churn('ConfigMap', 'ns/linked', under(middle, ofApp('a')));
  await fleet.churn('ConfigMap', 'ns/pod', under(job));
  fleet.add('ConfigMap', 'ns/live', under(parent));
  for (const each of [top, job, parent]) fleet.remove(each);
  expect(await fleet.prune()).toEqual(['linked', 'middle', 'parent', 'top']);
});

describe('a user', () => {
  test('stays if it kept an object from deletion', async () => {
    const fleet = await start({ kinds: [CLAIM] });
    fleet.add(CLAIM, 'ns/data', ofApp('gone'));
    await fleet.churn('Pod', 'ns/user', {
      spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
    });
    await fleet.churn('Pod', 'ns/other');
    expect(await fleet.prune()).toEqual(['user']);
  });

  test('stays if `unusedFor` counts from it, so a rebuild counts from the same time', async () => {
    const fleet = await start({ ...UNUSED, dependents: { excludeNamespaces: ['ci'] } });
    fleet.add('ConfigMap', 'ns/x');
    await fleet.pass(9);
    await fleet.churn('Pod', 'ns/user', mounting('x'));
    await fleet.churn('Pod', 'ns/plain', mounting('kube-root-ca.crt'));
    await fleet.churn('Pod', 'ci/outside', mounting('y'));
    expect(await fleet.prune()).toEqual(['user']);
    await fleet.decide(rebuild, {});
    expect([await fleet.reasons(), await fleet.sql('select from plans')]).toEqual([['Unused'], []]);
  });

  test.each([
    ['a reference', {}, 'Pod', mounting('x')],
    ['keepIfUsedBy', { keepIfUsedBy: [{ kind: APP, picks: `owner.metadata.name == 'user'` }] }, APP, {}],
  ])('by %s that was pruned still counts for a later policy, also after a rebuild', async (_, use, kind, fields) => {
    const earlier = { keepIfReferenced: true };
    const fleet = await start(earlier);
    fleet.add('ConfigMap', 'ns/x');
    await fleet.pass(20);
    await fleet.churn(kind, 'ns/user', fields);
    expect(await fleet.prune()).toEqual([]);
    await fleet.adopt(earlier, { ...UNUSED, ...use });
    await fleet.decide(rebuild, {});
    await fleet.pass(7);
    expect([await fleet.reasons(), await fleet.sql('select from plans')]).toEqual([['Unused'], []]);
    await fleet.pass(2);
    expect(await fleet.sql('select from plans')).toHaveLength(1);
  });

  test('of objects that are gone too leaves nothing in the index of uses', async () => {
    const fleet = await start({ keepIfReferenced: true });
    const counts = [];
    for (const run of ['first', 'second']) {
      await fleet.churn('Pod', `ns/${run}`, mounting(run));
      await fleet.prune();
      counts.push((await fleet.sql('select from last_uses')).length);
    }
    expect(counts[1]).toBe(counts[0]);
  });
});

test('readers of the log hold pruning off, but not for more than an hour, nor when room is short', async () => {
  const fleet = await start();
  await fleet.prune();
  for (const name of ['a', 'b']) {
    await fleet.churn('ConfigMap', `ns/${name}`);
    await fleet.pass(1);
  }
  await database.transaction(holdPruning);
  expect(await pruneUnlinked(database, 0)).toBe(0);
  expect(await pruneUnlinked(database, 1.5 * HOUR, { isUrgent: true })).toBe(1);
  for (let minute = 0; minute <= 61; minute += 1.5, fleet.now += 90_000) await database.transaction(holdPruning);
  expect(await pruneUnlinked(database, 0)).toBe(1);
});

test('a reader of the log is told of what is missing, and fails if more goes between its pages', async () => {
  const fleet = await start();
  await fleet.churn('ConfigMap', 'ns/a');
  await fleet.prune();
  const { events, range } = await fleet.log();
  expect((await replay(events, { range, compile: compilePolicy })).unlinkedPrunedBefore).toBe(
    range.unlinkedPrunedBefore,
  );
  expect([range.unlinkedPrunedBefore, (await fleet.log({ since: '1m' })).range.unlinkedPrunedBefore]).toEqual([
    expect.any(String),
    undefined,
  ]);

  await fleet.churn('ConfigMap', 'ns/b');
  await fleet.pass(2);
  const { next } = await readLog(database, { limit: 1 });
  expect([await pruneUnlinked(database, HOUR), await pruneUnlinked(database, HOUR, { isUrgent: true })]).toEqual([
    0, 1,
  ]);
  await expect(readLog(database, { cursor: next })).rejects.toThrow('pruned while it was being read');
});

test('with nothing to prune, pruning reads the same few rows of a large log', async () => {
  const fleet = await start();
  for (let i = 0; i < 600; i++) fleet.add('ConfigMap', `ns/c${i}`);
  await fleet.pass(2);
  const prune = async () => (await pruneUnlinked(database, HOUR)) + (await pruneLog(database, HOUR));
  async function rowsRead() {
    await fleet.sql('select pg_stat_force_next_flush()');
    const [{ rows }] = await fleet.sql(
      `select sum(seq_tup_read + idx_tup_fetch)::integer as rows from pg_stat_user_tables where relname in ('events', 'objects')`,
    );
    return rows;
  }
  const first = await rowsRead();
  await prune();
  const before = await rowsRead();
  await prune();
  expect(before - first).toBeGreaterThan(600);
  expect((await rowsRead()) - before).toBeLessThan(10);
});

test('whatever happens, the verdicts are those of a Gleaner that prunes nothing', async () => {
  let pruned = 0;
  async function play({ specs, steps }, prunes) {
    const [fleet, things, verdicts] = [await start(...specs), new Map(), []];
    for (const [i, { slot, end, labels, selector, wants, retains = false, parent }] of steps.entries()) {
      fleet.now += 40_000;
      const [[kind, path, cluster], known, owner] = [SLOTS[slot], things.get(slot), things.get(parent)];
      const spec = { ...picking(selector).spec, wants, retains };
      const fields = { labels: i % 2 ? labels : {}, spec, ownerReferences: owner && [referenceTo(owner)] };
      if (!known) things.set(slot, fleet.add(kind, path, fields, cluster));
      else if (!end && i % 3) fleet.change(known, fields);
      else if (things.delete(slot)) fleet.remove(known, end);
      if (i % 4 < 3 && i < steps.length - 1) continue;
      await fleet.pass(0);
      fleet.now += 10;
      if (prunes) pruned += await pruneUnlinked(database, 1);
      // A stray's finding may name an owner from before its link, which is gone once that is pruned.
      verdicts.push((await fleet.verdicts()).map((line) => line.replace(/OwnerNeverSeen.*/, 'OwnerNeverSeen')));
    }
    await fleet.plan();
    expect((await verifyLog(database, {})).items).toEqual([]);
    return verdicts;
  }
  await fc.assert(
    fc.asyncProperty(history, async (script) => expect(await play(script, true)).toEqual(await play(script, false))),
    { seed: Number(process.env.SEED ?? 6), numRuns: Number(process.env.RUNS ?? 3), endOnFailure: true },
  );
  expect(pruned).toBeGreaterThan(0);
});
