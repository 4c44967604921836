// The counts of a wide fleet at two sizes, in two databases of one Postgres. SQL fills them, so the real triggers count.
import { changePolicies } from '#planning';
import {
  countAudit,
  countFindings,
  foldCounts,
  groupFindings,
  openServer,
  readPolicyCounts,
  readStatus,
  readVitals,
  scopedDatabase,
  summarizePlans,
} from '#store';
import { startPostgres } from '../../lab/index.js';
import { TEAM, policy } from '../../support/fixtures.js';
import { figure, median } from '../figures.js';

const KINDS = 350;
const REPETITIONS = 5;
const OBJECTS_A_PLAN = 4;
const TEAM_SCOPE = [{ namespaces: ['shop'] }];

const KIND = (n) =>
  `case ${n} when 0 then 'ConfigMap' when 1 then '${TEAM}' else 'Thing' || ${n} || '.example.com' end`;

/** No two catalogues are the same. In one cluster of a hundred, a kind is forbidden. */
const FLEET = (clusters) => `
  insert into clusters (name, catalogue_digest, catalogue)
  select 'c' || c, 'c' || c, jsonb_build_object('staleGroups', '[]'::jsonb, 'kinds', (
      select jsonb_agg(jsonb_build_object('kind', ${KIND('k')}, 'version', 'v1', 'singular', 'thing' || k, 'plural', 'things' || k,
        'namespaced', true, 'watchable', true, 'deletable', true, 'shortNames', '[]'::jsonb))
      from generate_series(0, ${KINDS - 1}) k))
    from generate_series(0, ${clusters - 1}) c;
  insert into watchers (cluster, id, heard_at, incarnation) select name, 'w', '2999-01-01', '' from clusters;
  insert into streams (cluster, kind, watcher, epoch, next_number, past_epochs, phase, listed, blind, paths, list_started_at, list_count, heard_at)
  select 'c' || c, ${KIND('k')}, 'w', '', 0, '{}', 'watching', true, case when k = 7 and c % 100 = 1 then 'forbidden' end, '{}', now(), 0, now()
    from generate_series(0, ${clusters - 1}) c, generate_series(0, ${KINDS - 1}) k`;

/** Every object is queued. The team has the first 50 of each cluster, and a plan and a record stand for past deletions. */
const FILL = (objects, clusters) => `
  insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
  select 'c' || c, ${KIND('n % 20')}, c || '-' || n, case when n <= 50 then 'shop' else 'team-' || n / 50 end, n, '{}', '{}', now(), false
    from generate_series(0, ${clusters - 1}) c, generate_series(1, ${Math.ceil(objects / clusters)}) n;
  insert into findings (object_id, policy, verdict, reason, message, owners, basis, digest, since, written_at, policy_digest, owner_keys,
    object_cluster, object_namespace)
  select id, 'team', case when id % 10 = 0 then 'Orphan' else 'Owned' end, '', '', '[]', array[cluster || '/${TEAM}'], '', now(), now(), '',
    array[id / 50], cluster, namespace from objects;
  insert into dirty (cluster, object_id) select cluster, id from objects;
  insert into plans (id, policy, cluster, state, policy_digest, loss, owner, owner_key, cause, created_at, due_at, finished_at, namespaces)
  select id, 'team', cluster, 'Done', '', '', '{}', '', '', now(), now(), now(), array[namespace] from objects where id % ${OBJECTS_A_PLAN} = 0;
  insert into audit (id, time, hash, record)
  select 100 + id, now() - name::integer % 720 * interval '1 hour', '', jsonb_build_object('outcome', 'Deleted', 'object',
      jsonb_build_object('cluster', cluster, 'kind', kind, 'namespace', namespace, 'name', name))
    from objects where id % ${OBJECTS_A_PLAN} = 0`;

const sum = (items, of = ({ count }) => count) => items.reduce((total, item) => total + of(item), 0);
const objectsIn = ({ clusters }) => sum(clusters, ({ totals }) => totals.objects);
const brief = (sql) => readStatus(sql, { streams: 'blind' });
const chart = (sql) => countAudit(sql, { countBy: 'day', outcome: 'Deleted' });

/** By name: how to ask, how many objects the answer stands for, and the scope. */
const QUESTIONS = {
  status: [brief, objectsIn],
  'status with every stream': [
    readStatus,
    ({ clusters }) => sum(clusters, ({ streams }) => sum(streams, (s) => s.objects)),
  ],
  'The gauges': [readVitals, ({ clusters }) => sum(clusters, ({ queued }) => queued)],
  "The policies' status": [readPolicyCounts, ({ findings }) => sum(findings)],
  'The counts of findings': [countFindings, ({ items }) => sum(items)],
  'The groups of findings': [(sql) => groupFindings(sql, { all: true }), ({ total }) => total.findings],
  'The chart of deletions': [chart, ({ items }) => OBJECTS_A_PLAN * sum(items)],
  'The plans that need approval': [(sql) => summarizePlans(sql, { state: 'NeedsApproval' })],
  "A team's status": [brief, objectsIn, TEAM_SCOPE],
  "A team's counts of findings": [countFindings, ({ items }) => sum(items), TEAM_SCOPE],
};

async function open(url, ...statements) {
  const database = await openServer(url);
  for (const text of statements) await database.unsyncedTransaction((sql) => sql.rows(text));
  for (let times = 0; times < 2; times++) while (await foldCounts(database));
  await database.read((sql) => sql.rows('vacuum analyze'));
  return database;
}

async function timeOf(database, [ask, objectsOf, scope], expected) {
  const caller = scope ? scopedDatabase(database, scope) : database;
  const times = [];
  while (times.length < REPETITIONS) {
    const start = performance.now();
    const answer = await caller.snapshot(ask);
    times.push(performance.now() - start);
    if (objectsOf && objectsOf(answer) !== expected)
      throw new Error(`it counted ${objectsOf(answer)}, not ${expected}`);
  }
  return median(times);
}

export default async function* ({ rounds, sized, say }) {
  const clusters = sized(1000);
  const [few, many] = [100 * clusters, 1000 * clusters];
  const postgres = await startPostgres();
  say(`making ${clusters} clusters of ${KINDS} streams`);
  const template = await postgres.createDatabase();
  const empty = await open(template, FLEET(clusters));
  await empty.transaction((sql) => changePolicies(sql, [{ document: policy('team'), implied: false }]));
  await empty.close();
  say(`filling in ${few} and ${many} objects`);
  const [small, large] = await Promise.all(
    [few, many].map(async (objects) => open(await postgres.createDatabase(template), FILL(objects, clusters))),
  );
  try {
    for (const [what, question] of Object.entries(QUESTIONS)) {
      const [values, baseline] = [[], []];
      const ofTeam = question[2] && 50 * clusters;
      for (let round = 0; round < rounds; round++) {
        baseline.push(await timeOf(small, question, ofTeam ?? few));
        values.push(await timeOf(large, question, ofTeam ?? many));
      }
      yield figure(what, { unit: 'ms', values, baseline, against: `${few} objects`, atMost: 1.5 });
    }
  } finally {
    await Promise.all([small.close(), large.close()]);
  }
}
