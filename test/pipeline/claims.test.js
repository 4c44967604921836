// Races between planners, intake and people. They need a real Postgres, and each side has a connection of its own.
import { changePolicies, judgeNext, takeEvents, takeTurn } from '#planning';
import { queueReaders, approvePlans, openServer, readPending, rejectPlans, verifyLog } from '#store';
import { queueChangedKinds } from '../../libs/planning/src/queueing.js';
import { closeAll, startPostgres, until } from '../lab/index.js';
import { Random } from '../support/random.js';
import { ScriptedFleet } from '../support/scripted-fleet.js';
import { turnIn } from '../support/turns.js';
import { APP, KINDS, documentOf } from '../support/world.js';

const IN_HUB = { kind: APP, name: { label: 'app' }, cluster: 'hub' };

let database;
beforeAll(async () => {
  const postgres = await startPostgres();
  await postgres.query('alter system set autovacuum = off');
  await postgres.query('select pg_reload_conf()');
  database = await openServer(await postgres.createDatabase());
});
const open = [];
afterEach(() => Promise.all(open.splice(0).map((commit) => commit())));
afterAll(async () => {
  await database.close();
  await closeAll();
});

const sql = (text, ...values) => database.read((each) => each.rows(text, ...values));
const turn = (...clusters) => database.routine.transaction((each) => turnIn(each, clusters));
const intake = (fleet) => {
  const messages = fleet.outbox.splice(0);
  return database.routine.transaction((each) => takeEvents(each, { messages, unreadable: [] }));
};
const plans = async () =>
  (await sql('select * from plans order by cluster, number')).map(({ cluster, state, reasons }) =>
    [cluster, state, ...reasons].join(' '),
  );
const verdictOf = async ({ uid }) =>
  (await sql('select verdict from findings join objects on id = object_id where uid = $1', uid))[0]?.verdict;
const someoneWaits = (count = 1) =>
  until('a wait for a lock', async () => (await sql('select from pg_locks where not granted')).length >= count);

/** Does the work in a transaction, and leaves that open until `commit` is called. */
function inFlight(work) {
  return new Promise((resolve, reject) => {
    const commit = () => (release(), committed);
    let release;
    const committed = database.routine.transaction(async (each) => {
      const result = await work(each);
      await each.rows('select');
      open.push(commit);
      await new Promise((released) => resolve({ result, commit, release: (release = released) }));
    });
    committed.catch(reject);
  });
}
const turnInFlight = (...clusters) => inFlight((each) => turnIn(each, clusters));

async function start(spec, ...more) {
  const fleet = await ScriptedFleet.start(database, { grace: '0s', ...spec });
  for (const name of more) {
    fleet.clusters.set(name, { fingerprint: name, streams: new Map() });
    fleet.serve(name, KINDS);
  }
  fleet.app = (name, cluster) => fleet.add(APP, `ns/${name}`, {}, cluster);
  fleet.map = (app, cluster) => fleet.add('ConfigMap', `ns/m${fleet.made}`, { labels: { app } }, cluster);
  fleet.settle = async () => {
    await fleet.plan();
    fleet.now += 60_000;
    await fleet.plan();
  };
  return fleet;
}

describe('a judgement in flight misses no change', () => {
  test.each([
    ['in its own cluster', 'home', 'new'],
    ['in its own cluster', 'home', 'known'],
    ['in another cluster', 'hub', 'new'],
    ['in another cluster', 'hub', 'known'],
  ])('of an owner %s (%s), when the object is %s', async (_, cluster, age) => {
    const fleet = await start({ link: { ...IN_HUB, cluster } });
    const app = fleet.app('a', cluster);
    await fleet.settle();
    const map = fleet.map('a', 'home');
    if (age === 'known') {
      await fleet.plan();
      fleet.change(map, { labels: { app: 'a', more: 'x' } });
    }
    await intake(fleet);
    const judging = await turnInFlight('home');
    expect(judging.result.judged).toBe(1);

    fleet.now += 60_000;
    fleet.remove(app);
    await intake(fleet);
    expect((await turn(cluster)).claimed).toEqual(cluster === 'home' ? [] : ['hub']);
    await judging.commit();
    expect(await verdictOf(map)).toBe('Owned');
    await fleet.plan();
    expect(await verdictOf(map)).toBe('Orphan');
  });

  test('of an owner in another cluster, when an earlier change of that owner had queued the object', async () => {
    const fleet = await start({ link: IN_HUB });
    const [app, map] = [fleet.app('a', 'hub'), fleet.map('a', 'home')];
    await fleet.settle();
    for (const more of 'xyz') {
      fleet.change(app, { labels: { more } });
      await intake(fleet);
      await turn('hub');
    }
    expect(await sql('select cluster, source from dirty')).toEqual([{ cluster: 'home', source: 'hub' }]);
    const judging = await turnInFlight('home');
    fleet.remove(app);
    await intake(fleet);
    expect((await turn('hub')).others).toEqual(['home']);
    await judging.commit();
    await fleet.plan();
    expect(await verdictOf(map)).toBe('Orphan');
  });

  test('of the policies', async () => {
    const fleet = await start({});
    const [app, map] = [fleet.app('a'), fleet.map('a')];
    await fleet.settle();
    fleet.remove(app);
    await intake(fleet);
    const judging = await turnInFlight('home');
    const entries = [{ document: documentOf({ name: 'p0', mode: 'Audit' }), implied: false }];
    const changed = database.transaction((each) => changePolicies(each, entries));
    await someoneWaits();
    await judging.commit();
    await changed;
    await fleet.plan();
    expect([await plans(), await verdictOf(map)]).toEqual([['home Cancelled', 'home Reported'], 'Orphan']);
  });
});

describe("a plan's horizon covers all that was taken in", () => {
  /** The object that makes the plan is judged for a reason of its own, before the owner's deletion is spread. */
  async function early(cluster) {
    const fleet = await start({ link: { ...IN_HUB, cluster }, budget: { deletions: 2 } });
    const [app, first] = [fleet.app('a', cluster), ...[1, 2, 3].map(() => fleet.map('a', 'home'))];
    await fleet.settle();
    fleet.change(first, { labels: { app: 'a', more: 'x' } });
    await intake(fleet);
    fleet.remove(app);
    return fleet;
  }

  test('in another cluster, even while its planner has yet to commit', async () => {
    const fleet = await early('hub');
    await intake(fleet);
    expect(await turn('home')).toMatchObject({ judged: 1, steps: [], blocked: ['home'] });
    const spreading = await turnInFlight('hub');
    expect(await turn('home')).toMatchObject({ steps: [], blocked: ['home'] });
    await spreading.commit();
    // Later changes do not keep it waiting.
    fleet.app('b', 'hub');
    await intake(fleet);
    for (const cluster of ['home', 'home']) await turn(cluster);
    expect(await plans()).toEqual(['home NeedsApproval Budget']);
  });

  test('in its own cluster, between the spreading and the judging of one turn', async () => {
    const fleet = await early('home');
    const result = await database.routine.transaction((each) => {
      const rows = each.rows.bind(each);
      each.rows = async (text, ...values) => {
        if (text.includes('q.i') && fleet.outbox.length > 0) await intake(fleet);
        return rows(text, ...values);
      };
      return turnIn(each, ['home']);
    });
    expect([result.judged, await plans()]).toEqual([1, ['home Waiting']]);
    await turn('home');
    expect(await plans()).toEqual(['home NeedsApproval Budget']);
  });
});

describe('a budget of owners', () => {
  async function losing(spec, clusters) {
    const fleet = await start({ budget: { owners: 1 }, ...spec });
    const apps = clusters.map((cluster) => (fleet.map('a', cluster), fleet.app('a', cluster)));
    await fleet.settle();
    for (const app of apps) fleet.remove(app);
    await intake(fleet);
    return fleet;
  }

  test('is not spent twice by two planners', async () => {
    await losing({}, ['home', 'hub']);
    const first = await turnInFlight('home');
    const second = turn('hub');
    await someoneWaits();
    await first.commit();
    await second;
    expect(await plans()).toEqual(['home Running', 'hub NeedsApproval Budget']);
  });

  test('holds the plans of other clusters too, long before their grace ends', async () => {
    await losing({ grace: '1h' }, ['home', 'hub']);
    await turn('home');
    expect((await database.read(readPending)).waitingClusters).toEqual([]);
    await turn('hub');
    expect((await database.read(readPending)).waitingClusters).toEqual(['home']);
    await turn('home');
    expect(await plans()).toEqual(['home NeedsApproval Budget', 'hub NeedsApproval Budget']);
  });

  async function hubLoses(owners) {
    const fleet = await start({ link: IN_HUB, budget: { owners } }, 'east');
    const apps = ['home', 'east'].map((cluster) => (fleet.map(cluster, cluster), fleet.app(cluster, 'hub')));
    await fleet.settle();
    for (const app of apps) fleet.remove(app);
    await intake(fleet);
    await turn('hub');
    await turn('home');
    await turn('home');
    return fleet;
  }

  test("lets no first part of a hub's mass deletion through", async () => {
    await hubLoses(1);
    expect(await plans()).toEqual(['home Waiting']);
    for (const cluster of ['east', 'east', 'home']) await turn(cluster);
    expect(await plans()).toEqual(['east NeedsApproval Budget', 'home NeedsApproval Budget']);
  });

  test('lets none through if the rest is in the hub itself', async () => {
    const fleet = await start({ link: IN_HUB, budget: { owners: 1 } });
    const apps = ['home', 'hub'].map((cluster) => (fleet.map(cluster, cluster), fleet.app(cluster, 'hub')));
    await fleet.settle();
    for (const app of apps) fleet.remove(app);
    await intake(fleet);
    await database.routine.transaction(async (each) => queueReaders(each, ['hub'], await each.now()));
    for (const cluster of ['home', 'home']) await turn(cluster);
    expect(await plans()).toEqual(['home Waiting']);
    for (const cluster of ['hub', 'hub', 'home']) await turn(cluster);
    expect(await plans()).toEqual(['home NeedsApproval Budget', 'hub NeedsApproval Budget']);
  });

  test('waits for another cluster for 30 seconds at most', async () => {
    const fleet = await hubLoses(1);
    fleet.now += 30_000;
    await turn('home');
    expect(await plans()).toEqual(['home Running']);
  });

  test('does not wait for a cluster that cannot break it', async () => {
    await hubLoses(2);
    expect(await plans()).toEqual(['home Running']);
  });
});

describe('a decision', () => {
  async function planned(spec) {
    const fleet = await start(spec);
    const apps = ['home', 'hub'].map((cluster) => (fleet.map('a', cluster), fleet.app('a', cluster)));
    await fleet.settle();
    for (const app of apps) fleet.remove(app);
    await fleet.plan();
    const [home, hub] = await sql('select id from plans order by cluster');
    return { fleet, home, hub };
  }
  const decide = (act, ...some) => database.transaction((each) => act(each, { plans: some }, 'ada'));

  test("waits for its own cluster's turn, and for no other", async () => {
    const { fleet, home, hub } = await planned({ grace: '1h' });
    fleet.now += 3_600_000;
    const starting = await turnInFlight('home');
    expect(starting.result.steps).toMatchObject([{ event: 'start' }]);
    await decide(rejectPlans, hub);
    const rejected = decide(rejectPlans, home);
    await someoneWaits();
    await starting.commit();
    await rejected;
    await fleet.plan();
    expect(await plans()).toEqual(['home Rejected', 'hub Rejected']);
  });

  test('is not undone by a judgement that began before it', async () => {
    const { fleet, home } = await planned({ grace: '1h' });
    await sql('insert into dirty (cluster, object_id) select cluster, id from objects');
    const judging = await inFlight((each) => judgeNext(each, 'home'));
    const rejected = decide(rejectPlans, home);
    await someoneWaits();
    await judging.commit();
    await rejected;
    await fleet.plan();
    expect([await plans(), (await verifyLog(database, {})).items]).toEqual([['home Rejected', 'hub Waiting'], []]);
  });

  test('keeps planners out of its cluster until it commits, and is then acted on', async () => {
    const { home } = await planned({ budget: { deletions: 0 } });
    const approving = await inFlight((each) => approvePlans(each, { plans: [home] }, 'ada'));
    expect((await turn('home', 'hub')).claimed).toEqual(['hub']);
    await approving.commit();
    await turn(...(await database.read(readPending)).waitingClusters);
    expect(await plans()).toEqual(['home Running', 'hub NeedsApproval Budget']);
  });
});

test('a cluster that is being judged delays no other, not even one whose owners it holds', async () => {
  const fleet = await start({ link: IN_HUB });
  const app = fleet.app('a', 'hub');
  fleet.map('a', 'home');
  await fleet.settle();
  fleet.remove(app);
  await intake(fleet);
  await turn('hub');
  await turnInFlight('hub');
  for (const cluster of ['home', 'home']) await turn(cluster);
  expect(await plans()).toEqual(['home Running']);
});

test('three planners, intake and a person neither deadlock, overspend nor leave a wrong verdict', async () => {
  const [random, names] = [new Random(1, 'claims'), ['home', 'hub', 'east', 'west']];
  const budget = { owners: 12, deletions: 1000 };
  const fleet = await start({ link: IN_HUB, budget }, 'east', 'west');
  await fleet.adopt({ grace: '0s', link: IN_HUB, budget }, { grace: '0s', budget });
  let [isOver, judged] = [false, 0];
  const planner = async () => {
    while (!isOver) judged += (await turn(random.pick(names), random.pick(names))).judged;
  };
  const person = async () => {
    while (!isOver) {
      const held = await sql(`select id from plans where state = 'NeedsApproval' order by number desc limit 3`);
      if (held.length > 0)
        await database
          .transaction((each) => rejectPlans(each, { plans: held }, 'ada'))
          .catch((error) => {
            if (!/too late/.test(error.message)) throw error;
          });
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  };
  const watcher = async () => {
    for (let i = 0; i < 40; i++) {
      const apps = ['hub', random.pick(['home', 'east'])].map((cluster) => fleet.app(`a${i}`, cluster));
      for (const cluster of names) fleet.map(`a${i}`, cluster);
      await intake(fleet);
      fleet.now += 2000;
      for (const app of apps) fleet.remove(app);
      await intake(fleet);
    }
  };
  await Promise.all([watcher().finally(() => (isOver = true)), planner(), planner(), planner(), person()]);
  await fleet.plan();

  const spent = await sql(
    'select count(distinct owner_key)::integer as owners from plans where started_at is not null group by policy',
  );
  expect(Math.max(...spent.map(({ owners }) => owners))).toBeLessThanOrEqual(budget.owners);
  expect([judged > 0, await verifyLog(database, { limit: 1000 })]).toMatchObject([true, { items: [], unsettled: 0 }]);
});

test.each([
  ['hub', 'home'],
  ['home', 'hub'],
])('intake takes new kinds of %s and %s while a turn stores their policies, and neither fails', async (...names) => {
  const fleet = await start({});
  const holder = await inFlight((each) => each.rows(`select from clusters where name = 'home' for update`));
  const rescoping = database.routine.transaction((each) => queueChangedKinds(each, [], names));
  await someoneWaits();
  for (const name of names) fleet.serve(name, KINDS.slice(1));
  const taking = intake(fleet);
  await someoneWaits(2);
  await holder.commit();
  const outcomes = await Promise.allSettled([rescoping, taking]);
  expect(outcomes.map(({ reason }) => reason?.message)).toEqual([undefined, undefined]);
});

test('neither a poll nor a turn reads more among 1,000 clusters', async () => {
  const ROWS_READ = `select relname, (seq_tup_read + coalesce(idx_tup_fetch, 0))::integer as rows from pg_stat_xact_user_tables order by 1`;
  const fleet = await start({ budget: { owners: 1e6 } });
  const app = fleet.app('a');
  fleet.map('a');
  await fleet.settle();
  await sql(`insert into clusters (name) select 'c' || n from generate_series(1, 1000) n`);
  await sql(`insert into streams select (jsonb_populate_record(s, jsonb_build_object('cluster', name))).*
    from streams s, clusters where s.cluster = 'home' and name like 'c%'`);
  await sql(`insert into plans (id, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, needs, horizon, checked, created_at, due_at, inspect_at)
    select name, 'p0', '', name, name, '{}', name, 'OwnerMissing', 'NeedsApproval', '{Unwitnessed}', 0, true, now(), now(), 'infinity'
    from clusters where name like 'c%'`);
  await sql(`insert into dirty (cluster, object_id) select 'c1', -n from generate_series(1, 1000) n`);
  await sql(`insert into touched (cluster, keys, clusters) select 'c1', '{}', '{}' from generate_series(1, 1000)`);
  fleet.remove(app);
  await intake(fleet);

  const excess = [];
  await database.routine.transaction(async (each) => {
    const run = each.run.bind(each);
    each.run = async (text, values) => {
      const [before, outcome, after] = await Promise.all([run(ROWS_READ, []), run(text, values), run(ROWS_READ, [])]);
      for (const [i, { relname, rows }] of after.rows.entries())
        if (rows - before.rows[i].rows > 100) excess.push(`${rows - before.rows[i].rows} of ${relname}: ${text}`);
      return outcome;
    };
    expect((await readPending(each)).touchedClusters).toEqual(expect.arrayContaining(['c1', 'home']));
    expect((await takeTurn(each, new Map([['home', 10]]))).outgoing).toHaveLength(1);
  });
  expect(excess).toEqual([]);
});
