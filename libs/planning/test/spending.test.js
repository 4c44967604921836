import { countOwners } from '#ownership';
import { advance } from '#planning';
import { compilePolicy } from '#policy';
import { openInMemory, readBudgetUse, writePolicies } from '#store';
import { replay } from '../../../test/support/replay.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, HOUR } from '../../../test/support/world.js';

let database;
beforeAll(async () => {
  database = await openInMemory();
});
afterAll(() => database.close());

const PLANS = `
  insert into plans (id, policy, policy_digest, cluster, loss, owner, owner_key, cause, state, weight, object_count, horizon, created_at, due_at, started_at)
  select $2 || n, 'teams', '', 'main', '', '{}', key, 'OwnerDeleted', $2, 2, 1, 0, now(), now() - interval '1 minute',
    case when $2 = 'Running' then now() end
  from unnest($1::text[]) with ordinality as given(key, n)`;

async function fill(sql, started, waiting = []) {
  await sql.rows('truncate plans cascade');
  await sql.rows(PLANS, started, 'Running');
  await sql.rows(PLANS, waiting, 'Waiting');
}

test('owners that cannot break the budget are not listed, and no more than break it', () =>
  database.transaction(async (sql) => {
    await fill(sql, [...'abcde']);
    const spent = async (owners) => {
      const policy = { name: 'teams', budget: { perMs: 60_000, owners } };
      return (await readBudgetUse(sql, policy, [{ cluster: 'main', owner: 'f' }], new Map())).spent;
    };
    expect(await spent(6)).toEqual([{ cluster: 'main', owner: '', weight: 10, objects: 5 }]);
    expect([countOwners(await spent(5)), countOwners(await spent(2))]).toEqual([5, 3]);
  }));

test.each([
  ['ab', 'c', 'Running'],
  ['ab', 'cd', 'NeedsApproval'],
  ['abc', 'd', 'NeedsApproval'],
  ['abc', 'a', 'Running'],
  ['aaaa', 'bc', 'Running'],
  ['', 'abcd', 'NeedsApproval'],
])('with a budget of three owners, after "%s" the plans of "%s" are %s', (started, waiting, state) =>
  database.transaction(async (sql) => {
    const spec = {
      budget: { owners: 3 },
      dependents: { kinds: ['ConfigMap'] },
      owners: [{ kind: 'Team', name: { label: 'team' } }],
    };
    const document = { apiVersion: 'gleaner.dev/v1alpha1', kind: 'OwnershipPolicy', metadata: { name: 'teams' }, spec };
    await writePolicies(sql, 'one', [{ document, implied: false }]);
    await fill(sql, [...started], [...waiting]);
    expect((await advance(sql)).map((step) => step.state)).toEqual([...waiting].map(() => state));
  }),
);

describe('budget.percent', () => {
  /** Ten Apps with a ConfigMap each, and as many in another cluster. */
  async function ten(spec) {
    const fleet = await ScriptedFleet.start(database, spec);
    const pairs = ['home', 'hub'].flatMap((cluster) =>
      [...'abcdefghij'].map((app) => [
        fleet.add(APP, `ns/${app}`, {}, cluster),
        fleet.add('ConfigMap', `ns/${app}`, { labels: { app } }, cluster),
      ]),
    );
    await fleet.plan();
    fleet.now += 60_000;
    return { fleet, pairs };
  }
  const states = async (fleet) =>
    (await fleet.sql('select state from plans order by number')).map(({ state }) => state);

  test.each([true, false])(
    'its limit stays put as it is spent (deletions seen: %s), and a replay agrees',
    async (seen) => {
      const { fleet, pairs } = await ten({ grace: '0s', budget: { percent: 49 } });
      for (const [i, [app, map]] of pairs.slice(0, 5).entries()) {
        fleet.remove(app);
        await fleet.plan();
        fleet.now += 60_000;
        if (seen && i < 4) fleet.remove(map);
      }
      expect(await states(fleet)).toEqual([...Array(4).fill('Running'), 'NeedsApproval']);
      await fleet.plan();
      const { events, range } = await fleet.log();
      const { items } = await replay(events, { range, compile: compilePolicy });
      expect(items.map(({ heldFor }) => heldFor)).toEqual([...Array(4).fill(undefined), ['Budget']]);
    },
  );

  test('it holds plans during their grace period', async () => {
    const { fleet, pairs } = await ten({ grace: '1h', budget: { percent: 20 } });
    for (const [app] of pairs.slice(0, 2)) fleet.remove(app);
    await fleet.plan();
    expect(await states(fleet)).toEqual(['Waiting', 'Waiting']);
    fleet.remove(pairs[2][0]);
    await fleet.plan();
    expect(await states(fleet)).toEqual(Array(3).fill('NeedsApproval'));
  });

  test('it counts again before a plan starts', async () => {
    const { fleet, pairs } = await ten({ grace: '1h', budget: { percent: 20 } });
    for (const [app] of pairs.slice(0, 2)) fleet.remove(app);
    await fleet.plan();
    fleet.remove(pairs[9][1]);
    await fleet.plan();
    fleet.now += HOUR;
    await fleet.plan();
    expect(await states(fleet)).toEqual(['NeedsApproval', 'NeedsApproval']);
  });
});
