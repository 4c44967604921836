import { openInMemory } from '#store';
import { countRowsRead } from '../../../test/support/rows-read.js';
import { readOwnerStates } from '../src/restores/with-owner.js';

const FILL = [
  `insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
   select 'main', 'Team', 'u' || n, '', 'n' || n, '{}', '{}', now(), false from generate_series(1, $1::integer) n`,
  `insert into intents (cluster, uid, place, plan_id, state, version, entry, time)
   select 'main', 'u' || n, 'n' || n, 'p', 'Deleted', '1', '{}', now() from generate_series(1, $1::integer) n`,
  `insert into backups (plan_id, target_uid, uid, name_hash, cluster, kind, namespace, name, parents, key_id, sealed, time)
   select 'p', 'u' || n, 'u' || n, '', 'main', 'Team', '', 'n' || n, '{}', 'k', '', now() from generate_series(1, $1::integer) n`,
];

let database;
beforeAll(async () => {
  database = await openInMemory();
});
afterAll(() => database.close());

test.each([100, 1000])("an owner's state reads no other's rows among %i, without statistics", (count) =>
  database.transaction(async (sql) => {
    await sql.rows('truncate objects, intents, backups');
    for (const fill of FILL) await sql.rows(fill, count);
    const owner = { cluster: 'main', kind: 'Team', name: 'n77', uid: 'u77' };
    const { result, byTable } = await countRowsRead(sql, () => readOwnerStates(sql, [owner]));
    expect(result).toMatchObject([{ isGone: false, isTaken: true, deletedIn: 'p' }]);
    expect(Object.entries(byTable).filter(([, rows]) => rows > 2)).toEqual([]);
  }),
);
