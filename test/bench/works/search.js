// Searching a million objects and 100,000, in two databases of one Postgres. SQL fills them, which takes a minute.
import { extendSearchIndex, openServer, searchObjects } from '#store';
import { startPostgres } from '../../lab/index.js';
import { figure, median } from '../figures.js';
import { scattered } from '../generated-fleet.js';

const REPETITIONS = 30;
const PAGE = 50;
const words = (text) => `('{${text.split(' ').join()}}'::text[])`;
const PRODUCTS = words('shop billing search mail cart ledger depot login quote media stock route chat fraud tax');
const PARTS = words('api worker redis cron proxy ui sync export cache gateway index store');

// A third of the names are plain words, which recur all over the fleet. The others end in a hash, as generated names do.
const FILL = `
  insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
  select 'cluster-' || n / 10000, ('{ConfigMap,Secret,Service}'::text[])[1 + n % 3], hash::uuid::text, namespace, name,
    jsonb_build_object('metadata', jsonb_build_object(
      'name', name, 'namespace', namespace, 'uid', hash::uuid, 'creationTimestamp', '2020-01-01T00:00:00Z',
      'labels', jsonb_build_object('app.kubernetes.io/name', name, 'app.kubernetes.io/managed-by', 'Helm'))),
    '{}', now(), false
  from generate_series(1, $1::integer) n, md5(n::text) hash, decode(hash, 'hex') dice, lateral (
    select 'team-' || n / 200 as namespace,
      ${PRODUCTS}[1 + get_byte(dice, 15) % 15] || '-' || ${PARTS}[1 + get_byte(dice, 14) % 12] || '-' ||
      case when n % 3 = 0 then 'config' else left(hash, 10) end as name offset 0) place`;

const holds = (object, { items }) => items.some((item) => item.object.uid === object.uid);
const isFull = (_, { items }) => items.length === PAGE;
const isEmpty = (_, { items }) => items.length === 0;

/** By what is asked: the text for an object, and a check of the answer. */
const SEARCHES = {
  'a whole name': [({ name }) => name, holds],
  'a rare part of a name, in capitals': [({ name }) => name.slice(-8).toUpperCase(), holds],
  'a kind, a namespace and a name': [({ kind, namespace, name }) => `${kind} ${namespace}/${name}`, holds],
  'a common word': [() => 'redis', isFull],
  'one letter': [() => 'e', isFull],
  'two letters that no name has': [() => 'zq', isEmpty],
  'common words in an order that no name has': [() => 'redis-shop-config', isEmpty],
};

/** As at a managed service: the role is no superuser, and can make nothing outside one schema. */
async function openFilled(postgres, objects) {
  const url = new URL(await postgres.createDatabase());
  await postgres.query('grant create on schema public to plain', [], url.href);
  url.username = 'plain';
  const database = await openServer(url.href);
  const rows = (text, ...values) => database.read((sql) => sql.rows(text, ...values));
  await rows(FILL, objects);
  await rows('vacuum analyze objects');
  const start = performance.now();
  while (await extendSearchIndex(database));
  const indexing = (1000 * (performance.now() - start)) / objects;
  const [{ size }] = await rows(`select pg_total_relation_size('search_segments')::float8 as size`);

  let asked = 0;
  async function timeOf([textFor, check]) {
    const times = [];
    while (times.length < REPETITIONS) {
      const id = 1 + 3 * scattered(++asked, Math.floor(objects / 3));
      const [object] = await rows('select kind, namespace, name, uid from objects where id = $1', id);
      const [query, began] = [{ text: textFor(object), limit: PAGE }, performance.now()];
      const answer = await database.snapshot((sql) => searchObjects(sql, query));
      times.push(performance.now() - began);
      if (!check(object, answer)) throw new Error(`${query.text} gave ${JSON.stringify(answer).slice(0, 500)}`);
    }
    return median(times);
  }
  return { database, indexing, bytes: size / objects, timeOf };
}

export default async function* ({ rounds, sized, say }) {
  const [few, many] = [sized(100_000), sized(1_000_000)];
  const postgres = await startPostgres();
  await postgres.query('create role plain login');
  say(`filling and indexing ${few} and ${many} objects`);
  const [small, large] = [await openFilled(postgres, few), await openFilled(postgres, many)];
  try {
    yield figure('Indexing an object', { unit: 'µs', values: [large.indexing] });
    yield figure('The index, for an object', { unit: 'bytes', values: [large.bytes] });
    for (const [what, search] of Object.entries(SEARCHES)) {
      const [values, baseline] = [[], []];
      for (let round = 0; round < rounds; round++) {
        baseline.push(await small.timeOf(search));
        values.push(await large.timeOf(search));
      }
      yield figure(`Searching for ${what}`, { unit: 'ms', values, baseline, against: `${few} objects`, atMost: 2 });
    }
  } finally {
    await Promise.all([small.database.close(), large.database.close()]);
  }
}
