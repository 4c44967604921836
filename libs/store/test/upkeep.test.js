import { openInMemory, vacuum, vacuumPace } from '#store';

test('the embedded database vacuums the tables that have changed much, and only those', async () => {
  const database = await openInMemory();
  const run = (text) => database.read((sql) => sql.rows(text));
  await run(`insert into dirty (cluster, object_id) select 'main', n from generate_series(1, 5000) n`);
  await run('delete from dirty');
  expect([await vacuum(database), await vacuum(database)]).toEqual([['dirty'], []]);
  expect(await run(`select pg_relation_size('dirty') as bytes`)).toEqual([{ bytes: '0' }]);
  await database.close();
});

test.each([
  ['at the first look, and then once enough rows have been written', [0, 10, 150, 210, 220], [0, 3]],
  ['at the end of a burst', [0, 6000, 12_000, 12_001, 12_002], [0, 3]],
  ['within a burst that does not end', Array.from({ length: 26 }, (_, i) => i * 6000), [0, 12, 24]],
  ['after the counters have started afresh', [4000, 300, 310], [0, 1]],
])('it vacuums %s', (_, written, looks) => {
  const isDue = vacuumPace();
  expect(written.flatMap((rows, look) => (isDue(rows) ? [look] : []))).toEqual(looks);
});
