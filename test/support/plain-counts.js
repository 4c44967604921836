// Every count that Gleaner keeps, beside the same count made from the rows themselves.
import { countAudit, countFindings, groupFindings, readPolicyCounts, readStatus, readVitals } from '#store';

const BLIND = `
  select s.cluster || '/' || s.kind as key from streams s join clusters c on c.name = s.cluster
  left join watchers w on w.cluster = s.cluster and w.id = s.watcher
  where c.offered_fingerprint is not null or s.phase = 'stopped' or not s.listed or coalesce(s.blind, w.blind) is not null
    or w.heard_at is null or w.heard_at < $1::timestamptz - interval '30 seconds'`;
const VERDICT = `case when basis && $1::text[] then 'Unknown' else verdict end`;
const STATE = `case when state = 'Running' and exists (
  select from pauses x where x.cluster in ('', p.cluster) and x.policy in ('', p.policy)) then 'Waiting' else state end`;
const STREAMS = `(
  select cluster, kind, cluster || '/' || kind = any($1::text[]) as blind, not listed and phase = 'listing' as listing,
    (select count(*) from objects where cluster = s.cluster and kind = s.kind and lived_until is null) as objects
  from streams s where phase <> 'stopped' and cluster in (select name from clusters where not retired)) shown`;

const linesOf = (rows) => rows.map((row) => Object.values(row).join(' ')).sort();

/** A filter that every finding passes has the groups counted from the rows. */
async function groupsOf(sql, lists, more) {
  const pages = [];
  for (const list of lists) {
    const first = await groupFindings(sql, { ...list, ...more, limit: 2 });
    pages.push(first, first.next && (await groupFindings(sql, { ...list, ...more, cursor: first.next })));
  }
  return pages;
}

async function plainCounts(sql, { lists, deletions }) {
  const now = await sql.timestamp();
  const blind = (await sql.unscoped.rows(BLIND, now)).map(({ key }) => key);
  const lines = async (...statement) => linesOf(await sql.rows(...statement));
  const counts = {
    streams: await lines(`select * from ${STREAMS}`, blind),
    totals: await lines(
      `select cluster, count(*) as a, count(*) filter (where blind) as b, count(*) filter (where listing) as c, sum(objects) as d
       from ${STREAMS} group by 1`,
      blind,
    ),
    blind: await lines(`select * from ${STREAMS} where blind`, blind),
    verdicts: await lines(
      `select policy, ${VERDICT} as verdict, reason = 'Shared' as shared, count(*) from findings group by 1, 2, 3`,
      blind,
    ),
    findings: await lines(
      `select policy, cluster, ${VERDICT} as verdict, count(*) from findings join objects on id = object_id
       where lived_until is null group by 1, 2, 3`,
      blind,
    ),
    listed: await lines('select count(*) from findings join objects on id = object_id where lived_until is null'),
    plans: await lines(`select ${STATE} as state, count(*) from plans p group by 1`),
    lag: await lines(
      'select count(distinct object_id) as a, (select count(*) from unreadable_messages) as b from dirty',
    ),
    deletions: await countAudit(sql, { ...deletions, until: '2999-01-01' }),
  };
  if (sql.scope) return counts;
  return {
    ...counts,
    groups: await groupsOf(sql, lists, { search: '' }),
    planGauges: await lines(`select cluster, policy, ${STATE} as state, count(*) from plans p group by 1, 2, 3`),
    openPlans: await lines(
      `select policy, count(*) from plans where state not in ('Done', 'Cancelled', 'Rejected') group by 1`,
    ),
    queued: await lines(
      'select cluster, count(*) from dirty join clusters on name = cluster where not retired group by 1',
    ),
    stuck: await lines(
      `select o.cluster, p.policy, count(*) from objects o join intents i using (cluster, uid) join plans p on p.id = i.plan_id
       where lived_until is null and deletion is not null and (kind = 'Namespace' or snapshot -> 'metadata' ? 'finalizers')
         and i.state = 'Deleted' and i.time < $1::timestamptz - interval '5 minutes' group by 1, 2`,
      now,
    ),
  };
}

const streamsOf = (clusters) =>
  linesOf(
    clusters.flatMap(({ name, streams }) =>
      streams.map(({ kind, blind, listing = false, objects }) => [name, kind, Boolean(blind), listing, objects]),
    ),
  );

async function keptCounts(sql, { lists, deletions }) {
  const [status, brief] = [await readStatus(sql), await readStatus(sql, { streams: 'blind' })];
  const policies = await readPolicyCounts(sql);
  // The brief status leaves out the streams of a cluster that is blind as a whole.
  const listed = brief.clusters.map((cluster, i) => {
    const streams = status.clusters[i].streams.filter(({ blind }) => blind && cluster.blind);
    return { ...cluster, streams: [...cluster.streams, ...streams] };
  });
  const counts = {
    streams: streamsOf(status.clusters),
    totals: linesOf(
      brief.clusters.filter(({ totals }) => totals.streams).map(({ name, totals }) => ({ name, ...totals })),
    ),
    blind: streamsOf(listed),
    verdicts: linesOf(policies.findings),
    findings: linesOf((await countFindings(sql)).items),
    listed: [String((await groupFindings(sql, { all: true, limit: 1 })).total.findings)],
    plans: linesOf(Object.entries(status.plans)),
    lag: [`${status.lag.objects} ${status.unreadableMessages}`],
    deletions: await countAudit(sql, deletions),
  };
  if (sql.scope) return counts;
  const vitals = await readVitals(sql);
  return {
    ...counts,
    groups: await groupsOf(sql, lists),
    planGauges: linesOf(vitals.plans),
    openPlans: linesOf(policies.openPlans),
    queued: linesOf(vitals.clusters.filter(({ queued }) => queued).map(({ cluster, queued }) => [cluster, queued])),
    stuck: linesOf(vitals.stuck),
  };
}

/** Returns the counts. `lists` are filters of findings, and `deletions` adds to a count of the audit trail. */
export function expectExactCounts(database, { lists = [{}], deletions } = {}) {
  const asked = { lists, deletions: { outcome: 'Deleted', countBy: 'hour', ...deletions } };
  return database.snapshot(async (sql) => {
    const plain = await plainCounts(sql, asked);
    expect(await keptCounts(sql, asked)).toEqual(plain);
    return plain;
  });
}
