import { Database, readPending } from '#store';
import { startEngine } from '../src/db/embedded/engine.js';
import { pgliteDriver } from '../src/db/embedded/pglite-pool.js';
import { Pool } from '../src/db/pool.js';
import { MIGRATIONS } from '../src/migrations/migrations.js';

// Object 1 read the touched key 11, and 2 the touched wide key 22. Object 3 has a recheck, and its owner is in a hub.
const FORMAT_1 = `
  insert into clusters (name) values ('east'), ('west');
  insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
  select cluster, 'ConfigMap', n, 'a', n, '{}', '{}', now(), false from unnest('{east,east,west}'::text[]) with ordinality as c(cluster, n);
  insert into readers values (1, '{11}', null), (2, '{-22}', null), (3, '{33}', now());
  insert into findings values (3, 'p', 'Owned', 'OwnerAlive', '', '[]', '{west/ConfigMap,arn:aws/hub/Team.example.com}', null, '', now(), now(), '', 0, '{}');
  insert into touched values ('{11,22,44}', '{}')`;

test("format 1's touched keys and rechecks are not lost, and its links between clusters are known", async () => {
  const database = new Database(new Pool({ driver: await pgliteDriver(await startEngine()) }));
  await database.connect();
  await database.transaction(async (sql) => {
    await new MIGRATIONS[0]().up(sql.manager.queryRunner);
    await sql.rows('create table gleaner_migrations ()');
    for (const statement of FORMAT_1.split(';')) await sql.rows(statement);
    await new MIGRATIONS[1]().up(sql.manager.queryRunner);

    expect(await sql.rows('select object_id from dirty order by 1')).toEqual([{ object_id: '1' }, { object_id: '2' }]);
    expect(await sql.rows('select * from cluster_sources')).toEqual([{ cluster: 'west', source: 'arn:aws/hub' }]);
    await sql.rows('delete from touched');
    expect(await readPending(sql)).toMatchObject({ touchedClusters: ['west'], dirtyClusters: ['east'] });
  });
  await database.close();
});
