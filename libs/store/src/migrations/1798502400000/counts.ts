// Counts that are kept as rows are written. docs/internals/counts.md has the design.
import { hashed } from '../../db/values.js';

/** Folding and recounting take turns by this advisory lock. Writers never take it. */
export const COUNTS_LOCK = hashed('gleaner/counts');

const NOT_OWNED = '"Orphan" + "Stray" + "Unknown" + "Kept"';

/** How many findings of a row of `owner_counts` each list shows. Each has an index, which a query must match. */
export const GROUP_SIZES = {
  Owned: '"Owned"',
  Orphan: '"Orphan"',
  Stray: '"Stray"',
  Unknown: '"Unknown"',
  Kept: '"Kept"',
  NotOwned: NOT_OWNED,
  All: `"Owned" + ${NOT_OWNED}`,
};

const TABLES = `
-- Without an index or a key, so that no writer waits for another.
create table count_changes (
  counted text not null,
  cluster text not null,
  namespace text not null,
  name text not null,
  state text not null,
  basis text[] not null,
  count bigint not null
);

create table cluster_counts (
  counted text,
  cluster text,
  name text collate "C",
  digest bytea,
  state text not null,
  basis text[] not null,
  count bigint not null,
  primary key (counted, cluster, name, digest)
) with (fillfactor = 70);

create table namespace_counts (
  counted text,
  cluster text,
  namespace text collate "C",
  digest bytea,
  name text not null,
  state text not null,
  basis text[] not null,
  count bigint not null,
  primary key (counted, cluster, namespace, digest)
) with (fillfactor = 90);

create table owner_counts (
  owner bigint primary key,
  "Owned" integer not null,
  "Orphan" integer not null,
  "Stray" integer not null,
  "Unknown" integer not null,
  "Kept" integer not null
);
${Object.entries(GROUP_SIZES)
  .map(
    ([list, size]) =>
      `create index owner_counts_${list.toLowerCase()} on owner_counts ((-(${size})), owner) where ${size} > 0;`,
  )
  .join('\n')}`;

const NAMESPACE = `case when kind = 'Namespace' then name else namespace end`;

// What a row counts as must follow from the row alone, or two transactions could each miss the other's change.
const COLUMNS = `
alter table findings add column object_cluster text not null default '', add column object_namespace text not null default '';
update findings f set object_cluster = cluster, object_namespace = ${NAMESPACE} from objects where id = f.object_id;
create index findings_by_cluster on findings (object_cluster);

alter table plans add column namespaces text[];
create index plans_without_namespaces on plans (finished_at) where state in ('Done', 'Cancelled') and namespaces is null;
create index plans_by_state on plans (state, number) where state in ('Reported', 'Rejected', 'Cancelled');
create index plans_by_age on plans (cluster, policy, state, coalesce(started_at, created_at)) where state in ('NeedsApproval', 'Running');
create index plans_uninspected on plans (state) where state in ('Waiting', 'NeedsApproval') and not inspected;

create index streams_not_watched on streams (cluster) where phase = 'stopped' or blind is not null or not listed;`;

/** Each value is an expression over a row. */
interface Count {
  readonly counted: string;
  readonly where?: string;
  readonly cluster?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly state?: string;
  readonly basis?: string;
}

interface Source {
  readonly counts: readonly Count[];
  /** For a table whose usual writes change no count: the columns that do. Its triggers then fire for each row. */
  readonly columns?: (row: string) => string;
}

const cluster = 'cluster';

const SOURCES: Record<string, Source> = {
  objects: {
    counts: [
      { counted: 'objects', where: 'lived_until is null', cluster, namespace: NAMESPACE, name: 'kind' },
      {
        counted: 'terminating',
        where: `lived_until is null and deletion is not null and (kind = 'Namespace' or snapshot #> '{metadata,finalizers}' is not null)`,
        cluster,
        name: 'uid',
      },
    ],
  },
  findings: {
    counts: [
      {
        counted: 'findings',
        cluster: 'object_cluster',
        namespace: 'object_namespace',
        name: 'policy',
        state: `verdict || case when reason = 'Shared' then '/Shared' else '' end`,
        basis: 'basis',
      },
      { counted: 'owners', name: 'coalesce(owner_keys[1], -1)::text', state: 'verdict' },
    ],
  },
  dirty: { counts: [{ counted: 'queue', cluster }] },
  plans: {
    counts: [
      { counted: 'plans', cluster, name: 'policy', state: 'state' },
      {
        counted: 'pastPlans',
        where: `namespaces <> '{}'`,
        cluster,
        namespace: `case when cardinality(namespaces) = 1 then namespaces[1] else '*' end`,
        state: 'state',
        basis: 'namespaces',
      },
    ],
    columns: (row) => `${row}.cluster, ${row}.policy, ${row}.state, ${row}.namespaces`,
  },
  audit: {
    counts: [
      {
        counted: 'deletions',
        where: `record ->> 'outcome' = 'Deleted'`,
        cluster: `coalesce(record #>> '{object,cluster}', '')`,
        namespace: `coalesce(case when record #>> '{object,kind}' = 'Namespace' then name else record #>> '{object,namespace}' end, '')`,
        name: `to_char(time at time zone 'UTC', 'YYYY-MM-DD"T"HH24":00:00Z"')`,
      },
    ],
  },
  streams: {
    counts: [{ counted: 'streams', where: `phase <> 'stopped'`, cluster }],
    columns: (row) => `${row}.cluster, ${row}.phase = 'stopped'`,
  },
  unreadable_messages: { counts: [{ counted: 'unreadable' }] },
  owner_counts: {
    counts: Object.entries(GROUP_SIZES).map(([list, size]) => ({
      counted: 'groups',
      where: `${size} > 0`,
      name: `'${list}'`,
    })),
  },
};

/** Appends the sum of what some rows count as. Each of `parts` is a relation, and the sign of its rows. */
function append(counts: readonly Count[], ...parts: (readonly [rows: string, sign: number])[]): string {
  const selects = parts.flatMap(([rows, sign]) =>
    counts.map(({ counted, where = 'true', cluster, namespace, name, state, basis = `'{}'::text[]` }) => {
      const texts = [`'${counted}'`, cluster, namespace, name, state].map((text = `''`) => `(${text})::text`);
      return `select ${texts.join(', ')}, ${basis}, ${sign} from ${rows} where ${where}`;
    }),
  );
  return `insert into count_changes select counted, cluster, namespace, name, state, basis, sum(sign)
    from (${selects.join(' union all ')}) r(counted, cluster, namespace, name, state, basis, sign)
    group by 1, 2, 3, 4, 5, 6 having sum(sign) <> 0`;
}

const EVENTS = { insert: ['new'], update: ['old', 'new'], delete: ['old'] } as const;

function triggersOf(table: string, { counts, columns }: Source): string[] {
  return Object.entries(EVENTS).map(([event, versions]) => {
    const name = `count_${table}_${event}`;
    const rowsOf = (version: string): string => (columns ? `(select ${version}.*) given` : `${version}_rows`);
    const parts = versions.map((version) => [rowsOf(version), version === 'new' ? 1 : -1] as const);
    const when = columns && event === 'update' ? `when ((${columns('old')}) is distinct from (${columns('new')}))` : '';
    const firing = columns
      ? `for each row ${when}`
      : `referencing ${versions.map((version) => `${version} table as ${version}_rows`).join(' ')}`;
    return `
create function ${name}() returns trigger language plpgsql as $$ begin ${append(counts, ...parts)}; return null; end $$;
create trigger ${name} after ${event} on ${table} ${firing} execute function ${name}();`;
  });
}

const { owner_counts: _, ...ORIGINALS } = SOURCES;

// Each step is one statement, and so one snapshot: a change that it cannot see yet is neither dropped nor counted twice.
const RECOUNT = `
create function recount() returns void language plpgsql as $$ begin
  perform pg_advisory_xact_lock(${COUNTS_LOCK});
  delete from cluster_counts;
  delete from namespace_counts;
  delete from owner_counts;
  delete from count_changes where counted = 'groups';
  ${Object.entries(ORIGINALS)
    .map(([table, { counts }]) => {
      const names = counts.map(({ counted }) => `'${counted}'`).join(', ');
      return `with dropped as (delete from count_changes where counted in (${names})) ${append(counts, [table, 1])};`;
    })
    .join('\n')}
end $$;
select recount();`;

const TRIGGERS = Object.entries(SOURCES).flatMap(([table, source]) => triggersOf(table, source));

export const COUNTS = TABLES + COLUMNS + TRIGGERS.join('') + RECOUNT;
