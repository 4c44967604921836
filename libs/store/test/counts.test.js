import { COUNT_FIELDS, auditCounts, auditPage } from '#contracts';
import { countAudit, listAudit, pruneAudit } from '#store';
import { countRowsRead } from '../../../test/support/rows-read.js';
import { HOUR_MS, START, entry, useTrail } from './trail-fixture.js';

const trail = useTrail();
const count = async (countBy, filter) =>
  auditCounts.parse(await trail.database.snapshot((sql) => countAudit(sql, { countBy, ...filter })));
const list = async (filter) => auditPage.parse(await trail.database.read((sql) => listAudit(sql, filter)));
const ids = ({ items }) => items.map(({ id }) => id);

const team = (name, uid) => ({ cluster: 'hub', kind: 'Team.example.com', name, uid });
const deletion = (kind, namespace, name, more) => ({
  actor: 'gleaner',
  action: 'Delete',
  outcome: 'Deleted',
  cluster: 'east',
  object: { cluster: 'east', kind, namespace, name, uid: name },
  owners: [team('red')],
  policy: 'teams',
  plan: 'p-1',
  reason: 'OwnerDeleted',
  ...more,
});

// At 22:00 and 23:00 on 31 January, and at 00:00 on 1 February.
beforeEach(async () => {
  await trail.append(entry({ reason: 'freeze' }));
  trail.now += HOUR_MS;
  await trail.append(deletion('Secret', 'shop', 'a', { approvedBy: 'bob' }));
  trail.now += HOUR_MS;
  await trail.append(
    deletion('Secret', 'shop', 'b', { owners: [team('red', '1'), team('red', '2'), team('blue')] }),
    deletion('Namespace', undefined, 'shop'),
  );
});

const EXPECTED = {
  cluster: 'east 3, - 1',
  namespace: 'shop 3, - 1',
  kind: 'Secret 2, Namespace 1, - 1',
  name: 'a 1, b 1, shop 1, - 1',
  policy: 'teams 3, - 1',
  owner: 'Team.example.com/red 3, Team.example.com/blue 1, - 1',
  actor: 'gleaner 3, ada 1',
  approvedBy: '- 3, bob 1',
  action: 'Delete 3, Pause 1',
  outcome: 'Deleted 3, Done 1',
  reason: 'OwnerDeleted 3, freeze 1',
  plan: 'p-1 3, - 1',
  hour: '2026-01-31T22:00:00Z 1, 2026-01-31T23:00:00Z 1, 2026-02-01T00:00:00Z 2',
  day: '2026-01-31 2, 2026-02-01 2',
  month: '2026-01 2, 2026-02 2',
};

test.each(COUNT_FIELDS)('counting by %s, in a database that is not on UTC', async (field) => {
  await trail.run(`set time zone -7`);
  const { items } = await count(field);
  expect(items.map((item) => `${item[field] ?? '-'} ${item.count}`).join(', ')).toBe(EXPECTED[field]);
});

test.each(COUNT_FIELDS.filter((field) => !/reason|hour|day|month/.test(field)))(
  'a group of %s, given as a filter, selects its records',
  async (field) => {
    const [{ count: expected, ...filter }] = (await count(field)).items.filter((item) => field in item);
    expect((await list(filter)).items).toHaveLength(expected);
    expect((await count(field, filter)).items[0]).toEqual({ ...filter, count: expected });
  },
);

test('the pages of a count are of one moment, whatever is written between them', async () => {
  const filter = { since: '90m' };
  const { items } = await count('kind,day', filter);
  expect(items).toEqual([
    { kind: 'Secret', day: '2026-01-31', count: 1 },
    { kind: 'Namespace', day: '2026-02-01', count: 1 },
    { kind: 'Secret', day: '2026-02-01', count: 1 },
  ]);
  const first = await count('kind,day', { ...filter, limit: 2 });
  trail.now += HOUR_MS;
  await trail.append(deletion('Secret', 'shop', 'c'));
  expect(await count('kind,day', { ...filter, cursor: first.next })).toEqual({ items: items.slice(2) });
});

test('a relative time keeps its meaning across pages, and while following', async () => {
  const [since, until] = [await list({ since: '90m', limit: 1 }), await list({ until: '30m', limit: 1 })];
  trail.now += 5 * HOUR_MS;
  expect(ids(await list({ until: '30m', cursor: until.next }))).toEqual([2]);
  const rest = await list({ since: '90m', cursor: since.next });
  expect([ids(since), ids(rest), rest.next]).toEqual([[2], [3, 4], undefined]);

  const quiet = await list({ since: '0s' });
  trail.now += 1;
  await trail.append(entry());
  trail.now += HOUR_MS;
  expect([ids(quiet), ids(await list({ since: '0s', cursor: quiet.resume }))]).toEqual([[], [5]]);
});

test('a range that reaches into the pruned part says so, and a count does not page across a pruning', async () => {
  const { next, prunedBefore } = await count('name', { limit: 1 });
  expect(prunedBefore).toBeUndefined();
  await pruneAudit(trail.database, HOUR_MS);
  const start = new Date(START + 1).toISOString();
  for (const [since, expected] of [[undefined, start], ['2h', start], [start], ['1h']])
    for (const reply of [await list({ since }), await count('day', { since })])
      expect(reply.prunedBefore).toBe(expected);
  await expect(count('name', { cursor: next })).rejects.toThrow(/pruned between two pages/);
});

test("one list's cursor is not another's", async () => {
  await expect(count('day', { cursor: (await list({ limit: 1 })).next })).rejects.toThrow(/^cursor: /);
  await expect(list({ cursor: (await count('day', { limit: 1 })).next })).rejects.toThrow(/^cursor: /);
});

test('among 20,000 older records, without statistics, recent ones and an idle follower cost only a few rows', async () => {
  await trail.append(...Array.from({ length: 20_000 }, entry));
  trail.now += 2 * HOUR_MS;
  await trail.append(deletion('Secret', 'shop', 'late'));
  const { resume } = await list({ actor: 'nobody' });
  for (const [read, query, length] of [
    [listAudit, { since: '1h' }, 1],
    [listAudit, { name: 'late' }, 1],
    [listAudit, { actor: 'nobody', cursor: resume }, 0],
    [countAudit, { since: '1h', countBy: 'owner' }, 1],
  ])
    await trail.database.snapshot(async (sql) => {
      const { result, byTable } = await countRowsRead(sql, () => read(sql, query));
      expect(result.items).toHaveLength(length);
      expect([query, Math.max(10, byTable.audit)]).toEqual([query, 10]);
    });
});
