import { countAudit, listAudit } from '#store';
import { entry, useTrail } from './trail-fixture.js';

const trail = useTrail();
const reasons = async (filter) =>
  (await trail.database.read((sql) => listAudit(sql, filter))).items.map(({ reason }) => reason);

test('a date is its whole day, a printed time finds its record, and a reversed range is refused', async () => {
  trail.now += 250;
  await trail.fill(4);
  const on = (time) => ({ since: time, until: time });
  expect(await reasons(on('2026-01-31'))).toEqual(['r0', 'r1']);
  expect(await reasons({ ...on('2026-02'), order: 'newest' })).toEqual(['r3', 'r2']);
  expect(await reasons(on('2026-01-31 23:00:00 UTC'))).toEqual(['r1']);
  expect(await reasons({ until: '2026-01-31T23:00:00.000Z' })).toEqual(['r0']);
  const counts = await trail.database.snapshot((sql) => countAudit(sql, { ...on('2026-02-01'), countBy: 'day' }));
  expect(counts.items).toEqual([{ day: '2026-02-01', count: 2 }]);
  await expect(reasons({ since: '2026-02-01', until: '2026-01-31' })).rejects.toThrow(/^since: it is later than until/);
});

test("an object's records come with those of what it owned or took along, and with no namesake's", async () => {
  const ref = (cluster, kind, name, namespace) => ({ cluster, kind, name, namespace, uid: `${cluster}-${name}` });
  const [team, space] = [ref('hub', 'Team', 'red'), ref('edge', 'Namespace', 'shop')];
  const record = (reason, object, owners, more) =>
    entry({ reason, cluster: 'edge', object, owners, plan: 'p-1', action: 'Delete', outcome: 'Deleted', ...more });
  await trail.append(
    record('approval', undefined, [team], { action: 'Approve', outcome: 'Done' }),
    record('space', space, [team]),
    record('inside', ref('edge', 'Secret', 'login', 'shop'), [team], { takenWith: space }),
    record('beside', ref('edge', 'Secret', 'beside', 'other'), [team]),
    record('follower', ref('edge', 'Role', 'follower', 'other'), [space], { plan: 'p-2' }),
    record('namesakes', ref('edge', 'Secret', 'red', 'x'), [ref('edge', 'Team', 'red'), ref('hub', 'App', 'red', 'x')]),
    record('restored', team, undefined, { cluster: 'hub', action: 'Restore', outcome: 'Done' }),
  );
  const of = ({ uid, ...named }, more) => reasons({ ...named, withDependents: true, ...more });
  expect(await of(team)).toEqual(['approval', 'space', 'inside', 'beside', 'restored']);
  expect(await of(team, { outcome: 'Deleted', order: 'newest', limit: 2 })).toEqual(['beside', 'inside']);
  expect(await of(space)).toEqual(['space', 'inside', 'follower']);
  expect(await of(ref('hub', 'App', 'red', 'x'))).toEqual(['namesakes']);
  expect(await of(ref('hub', 'App', 'red', 'y'))).toEqual([]);
  await expect(of({ kind: 'Team' })).rejects.toThrow(/^name: /);
});
