// Statements that change whatever is counted. Each picks its rows and values by the number $1, and so is repeatable.
import { addFindings, appendAudit, endFindings, writeFindings } from '#store';

export const CLUSTERS = ['east', 'west', 'arn:aws/hub'];
const KINDS = ['ConfigMap', 'Secret', 'Namespace'];
const NAMESPACES = ['shop', 'shop-1', 'shop-2', 'bank', ''];
const PLAN_STATES = ['Reported', 'Waiting', 'NeedsApproval', 'Running', 'Done', 'Done', 'Cancelled', 'Rejected'];
const VERDICTS = ['Owned', 'Owned', 'Orphan', 'Stray', 'Unknown', 'Kept'];

const hash = (of) => `abs(hashtext(concat($1::integer, ${of}))::bigint)`;
const one = (values, of) =>
  `(array['${values.join(`', '`)}'])[1 + ${hash(`${of}, '${values[0]}'`)} % ${values.length}]`;
const some = (of, share = 4) => `${hash(of)} % ${share} = 0`;
const run = (text) => (sql, n) => sql.rows(text, n);
const pick = (values, n) => values[Math.abs(n) % values.length];
const namespace = one(NAMESPACES, 'n');

export const FLEET = `
  insert into clusters (name) select unnest(array['${CLUSTERS.join(`', '`)}']);
  insert into watchers (cluster, id, heard_at, incarnation) select name, id, '2999-01-01', '' from clusters, unnest('{v,w}'::text[]) id;
  insert into streams (cluster, kind, watcher, epoch, next_number, past_epochs, phase, listed, paths, list_started_at, list_count, heard_at)
  select name, kind, 'w', '', 0, '{}', 'watching', true, '{}', now(), 0, now() from clusters, unnest('{${KINDS}}'::text[]) kind`;

async function judge(sql, n) {
  const rows = await sql.rows(
    `select id, cluster, policy, exists (select from findings where object_id = id and policy = p.policy) as known,
       lived_until is not null as dead, ${hash('id, policy')}::float8 as luck
     from objects, unnest('{a,b}'::text[]) p(policy) where ${some('id', 2)}`,
    n,
  );
  const findings = rows.map(({ luck, ...row }) => ({
    ...row,
    ends: row.dead || luck % 7 === 0,
    verdict: pick(VERDICTS, luck),
    reason: pick(['Shared', 'OwnerAlive'], luck >> 3),
    owners: (luck >> 4) % 6 === 0 ? [] : [{ cluster: 'east', kind: 'Team', name: `t${(luck >> 7) % 5}` }],
    basis: [`${row.cluster}/${pick(KINDS, luck >> 10)}`, `${CLUSTERS[2]}/Secret`].slice(0, (luck >> 13) % 3),
    ...{ message: '', digest: '', policyDigest: '' },
  }));
  const those = (isKnown, isEnding) => findings.filter(({ known, ends }) => known === isKnown && ends === isEnding);
  await addFindings(sql, those(false, false));
  await writeFindings(sql, those(true, false));
  await endFindings(sql, those(true, true));
}

const ofPast = `(not exists (select from findings where object_id = id))`;

export const WRITES = {
  create: run(`
    with written as (
      insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
      select cluster, kind, uid, case when kind = 'Namespace' then '' else namespace end, case when kind = 'Namespace' then namespace else uid end,
        '{"metadata": {}}', '{}', now(), false
      from (select distinct on (uid) ${one(CLUSTERS, 'n')} as cluster, ${one(KINDS, 'n')} as kind, 'u' || ${hash('n')} % 60 as uid, ${namespace} as namespace
        from generate_series(1, 30) n) given
      where not exists (select from objects where uid = given.uid and cluster = given.cluster and kind <> given.kind)
      on conflict (uid, cluster, kind) do update set lived_until = null, deletion = null returning cluster, id)
    insert into dirty (cluster, object_id) select * from written`),
  terminate: run(
    `update objects set deletion = '{}', snapshot = case when ${some('uid', 2)} then '{"metadata": {"finalizers": ["a"]}}' else snapshot end where ${some('id', 3)}`,
  ),
  remove: run(`
    with gone as (update objects set lived_until = since where ${some('id')} returning cluster, id)
    insert into dirty (cluster, object_id) select * from gone`),
  prune: run(`delete from objects where lived_until is not null and ${ofPast} and ${some('id', 2)}`),
  judge,
  dequeue: run(`
    delete from dirty where ${some('object_id', 2)} and not exists (
      select from findings f join objects o on o.id = f.object_id where o.id = dirty.object_id and lived_until is not null)`),
  plan: run(`
    with made as (
      insert into plans (id, policy, cluster, state, policy_digest, loss, owner, owner_key, cause, created_at, due_at, finished_at)
      select concat('p', $1::integer, '-', n), ${one(['a', 'b'], 'n')}, ${one(CLUSTERS, 'n')}, ${one(PLAN_STATES, 'n')}, '', '', '{}', '', '', now(), now(), '2020-01-01'
      from generate_series(1, 6) n on conflict do nothing returning id, cluster
    ), items as (
      insert into plan_items (plan_id, object_id, state, rank, weight, needs, due_at, takes)
      select p.id, o.id, 'Deleted', 0, 1, '{}', now(), case when ${some('o.uid', 9)} then '[{"kind": "Secret", "namespace": "bank"}]'::jsonb end
      from made p join objects o using (cluster) where ${some('p.id, o.id', 6)} returning plan_id, object_id)
    insert into intents (cluster, uid, place, plan_id, state, entry, time)
    select cluster, uid, '', plan_id, 'Deleted', '{}', '2020-01-01' from items join objects on id = object_id on conflict do nothing`),
  advance: run(
    `update plans set state = ${one(PLAN_STATES, 'id')} where state not in ('Done', 'Cancelled') and ${some('id', 2)}`,
  ),
  dropPlans: run(
    `with items as (delete from plan_items where ${some('plan_id')}) delete from plans where ${some('id')}`,
  ),
  pause: run(`
    with ended as (delete from pauses) insert into pauses (id, cluster, policy, actor, time)
    values (gen_random_uuid(), ${one(CLUSTERS, 0)}, ${one(['', 'a'], 0)}, '', now())`),
  record: (sql, n) =>
    appendAudit(
      sql,
      [n, n >> 2, n >> 4, n >> 6].map((luck) => {
        const [cluster, kind, name] = [pick(CLUSTERS, luck), pick(KINDS, luck >> 2), pick(NAMESPACES, luck >> 1)];
        const object = { cluster, kind, name, ...(kind !== 'Namespace' && name && { namespace: name }) };
        return { actor: 'gleaner', action: 'Delete', outcome: luck % 4 ? 'Deleted' : 'Intended', cluster, object };
      }),
    ),
  stream: run(`
    update streams set phase = ${one(['watching', 'watching', 'listing', 'stopped'], 'cluster, kind')},
      listed = not ${some('kind, cluster, 1')}, blind = case when ${some('kind, cluster, 2')} then 'forbidden' end,
      watcher = ${one(['w', 'w', 'v', 'gone'], 'cluster, kind')}
    where ${some('cluster, kind')}`),
  watcher: run(`
    update watchers set heard_at = case when ${some('cluster, id, 1')} then '2000-01-01'::timestamptz else '2999-01-01' end,
      blind = case when ${some('cluster, id, 2', 8)} then 'away' end`),
  cluster: run(
    `update clusters set retired = ${some('name, 1', 8)}, offered_fingerprint = case when ${some('name', 5)} then 'new' end`,
  ),
  unreadable: run(`
    with old as (delete from unreadable_messages where ${some('"offset"', 2)} and "offset" <> $1)
    insert into unreadable_messages values ('t', 0, $1, '', now()) on conflict do nothing`),
};
