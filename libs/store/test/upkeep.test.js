import { openInMemory, vacuum } from '#store';

test('the embedded database vacuums the tables that have changed much, and only those', async () => {
  const database = await openInMemory();
  const run = (text) => database.read((sql) => sql.rows(text));
  await run(`insert into dirty (cluster, object_id) select 'main', n from generate_series(1, 5000) n`);
  await run('delete from dirty');
  expect([await vacuum(database), await vacuum(database)]).toEqual([['dirty'], []]);
  expect(await run(`select pg_relation_size('dirty') as bytes`)).toEqual([{ bytes: '0' }]);
  await database.close();
});
