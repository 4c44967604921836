import { RESTORED_FROM, backedUpKinds } from '#ownership';
import { APP, BY_APP, DELETED, KINDS, OWNED, RELEASED, World, policy } from '../../../test/support/world.js';

const restoredFrom = ({ uid }) => ({ annotations: { [RESTORED_FROM]: uid } });

describe.each([
  ['by UID', { kind: APP, uid: { label: 'id' } }],
  ['by name and UID', { kind: APP, name: 'a', uid: { label: 'id' } }],
  ['with successor: Purge', { kind: APP, name: 'a', successor: 'Purge' }],
])('under a link %s', (_, link) => {
  function lost() {
    const world = new World({ link });
    const app = world.add(APP, 'a');
    const map = world.labelled({ id: app.uid });
    world.remove(app);
    return { world, app, map };
  }

  test('a restored owner holds what the original left, however often it is restored', async () => {
    const { world, app, map } = lost();
    const second = world.add(APP, 'a', restoredFrom(app));
    expect(await world.verdict(map)).toBe(OWNED);
    world.remove(second);
    expect(await world.verdict(map)).toBe(DELETED);
    world.add(APP, 'a', restoredFrom(second));
    expect(await world.verdict(map)).toBe(OWNED);
  });

  test('a second restore of one backup holds what was linked to the first', async () => {
    const { world, app } = lost();
    const second = world.add(APP, 'a', restoredFrom(app));
    const later = world.add('ConfigMap', 'later', { labels: { id: second.uid } });
    world.remove(second);
    expect(await world.verdict(later)).toBe(DELETED);
    world.add(APP, 'a', restoredFrom(app));
    expect(await world.verdict(later)).toBe(OWNED);
  });

  test('the restored owner can release it', async () => {
    const { world, app, map } = lost();
    world.removeOrphaning(world.add(APP, 'a', restoredFrom(app)));
    expect(await world.verdict(map)).toBe(RELEASED);
  });

  test('a copy under another name does not hold it, nor a namesake that was restored from something else', async () => {
    const { world, app, map } = lost();
    world.add(APP, 'b', restoredFrom(app));
    world.add(APP, 'a', restoredFrom({ uid: 'itself' }), { uid: 'itself' });
    expect(await world.verdict(map)).toMatch(/^Orphan/);
  });
});

test('owners are backed up where their link leads, unless a default pack only reports', () => {
  const kinds = (spec, cluster = 'home') =>
    [...backedUpKinds([policy(spec)], cluster, { kinds: KINDS, staleGroups: [] }).keys()].map(({ kind }) => kind);
  const link = { ...BY_APP, backup: true };
  expect([kinds({}), kinds({ link: { ...link, backup: false } })]).toEqual([[], []]);
  expect([kinds({ link, mode: 'Audit' }), kinds({ link, implied: true })]).toEqual([[APP], [APP]]);
  expect(kinds({ link, mode: 'Audit', implied: true })).toEqual([]);
  const remote = { link: { ...link, cluster: 'hub' } };
  expect([kinds(remote), kinds(remote, 'hub')]).toEqual([[], [APP]]);
});
