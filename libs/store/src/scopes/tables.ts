// What a limited caller sees of each table. A statement that reads any other table fails for such a caller.
import { CAUSE_WITHHELD, KEPT_FROM_OUTSIDE, NAMESPACE } from '#ownership';
import { placeOfRef, placeOfRow } from '../db/places.js';
import type { Within } from './predicates.js';

export interface Terms {
  readonly within: Within;
  /** The prefix by which a rule reads a whole table. */
  readonly all: string;
}

/** `rows` is a condition on the row `t`, and `columns` has the expressions that replace some of its values. */
type Filter = (terms: Terms) => { readonly rows: string; readonly columns?: Readonly<Record<string, string>> };

/** It says nothing of any one object or cluster. */
const OPEN = 'Open';

/** `offset 0` keeps each look-up a nested loop over an index, whatever the statistics say. */
const objectIsInside = ({ within, all }: Terms, match: string): string =>
  `exists (select from ${all}objects o where ${match} and ${within.has(placeOfRow('o'))} offset 0)`;

/** Of the object whose id is `t.object_id`. */
const ofObject = ({ all }: Terms, value: string): string =>
  `(select ${value} from ${all}objects o where o.id = t.object_id)`;

/** The object of an intent. That of one which was taken along is known only by what took it. */
const intended = (entry: string): string => `coalesce(${entry} -> 'object', ${entry} -> 'takenWith')`;

/** Some of what the plan deletes is inside. The audit trail still shows that after the objects were pruned. */
function planIsSeen({ within, all }: Terms, plan: string, cluster: string): string {
  return `(${within.covers(cluster)} or ${within.reaches(cluster)} and (
    exists (
      select from ${all}plan_items i, lateral (select * from ${all}objects where id = i.object_id offset 0) o
      where i.plan_id = ${plan} and (${within.has(placeOfRow('o'))} or exists (
        select from jsonb_array_elements(i.takes) x where ${within.has(placeOfRef('x', 'o.cluster'))})) offset 0)
    or exists (
      select from ${all}audit a where a.plan_id = ${plan} and ${within.has(placeOfRef(`a.record -> 'object'`))} offset 0)))`;
}

const byCluster =
  (column: string): Filter =>
  ({ within }) => ({ rows: within.reaches(`t.${column}`) });

const byPlace: Filter = ({ within }) => ({ rows: within.has(placeOfRow('t')) });

const byObject: Filter = (terms) => ({ rows: objectIsInside(terms, 'o.id = t.object_id') });

/** Only a Namespace takes along what is elsewhere, and only a user of an object can be. See `withheldFrom`. */
const mayNameOthers = ({ within }: Terms, cluster: string, kind: string, isInUse: string): string =>
  `(not ${within.covers(cluster)} and (${kind} = '${NAMESPACE}' or ${isInUse}))`;

const withheld = (message: string, condition: string): string =>
  `case when ${message} is not null and ${condition} then '${CAUSE_WITHHELD}' else ${message} end`;

const findings: Filter = (terms) => {
  const { within } = terms;
  const veto = `t.evidence -> 'veto'`;
  const named = `coalesce(${veto} -> 'users', jsonb_path_query_array(t.evidence, '$.veto.along'))`;
  // The evidence of format 1, and that of a live check, does not say which objects the message names.
  const namesOthers = `case
    when t.verdict not in ('Kept', 'Unknown') and ${veto} is null then false
    when t.evidence is null or t.evidence #>> '{cause,type}' = 'LiveCheck'
      then ${ofObject(terms, mayNameOthers(terms, 'o.cluster', 'o.kind', `t.reason = 'InUse'`))}
    else exists (select from jsonb_array_elements(${named}) x where not ${within.has(placeOfRef('x'))}) end`;
  return {
    ...byObject(terms),
    columns: {
      message: `case when ${namesOthers} then '${KEPT_FROM_OUTSIDE}' else t.message end`,
      evidence: `case when ${namesOthers} then t.evidence - 'veto' - 'cause' else t.evidence end`,
    },
  };
};

const planItems: Filter = (terms) => {
  const { within, all } = terms;
  const takes = `(select jsonb_agg(x) from jsonb_array_elements(t.takes) x where ${within.has(placeOfRef('x', 'o.cluster'))})`;
  const mayBeInUse = `t.state = 'Refused' and not exists (
    select from ${all}audit a where left(a.name, 253) = left(o.name, 253) and a.name is not null and a.plan_id || '' = t.plan_id
      and a.record ->> 'outcome' = 'Refused' and a.record ->> 'message' = t.message and a.record ->> 'reason' is distinct from 'InUse')`;
  return {
    ...byObject(terms),
    columns: {
      takes: `case when t.takes is not null then ${ofObject(terms, takes)} end`,
      approved_takes: 'null::jsonb',
      message: withheld('t.message', ofObject(terms, mayNameOthers(terms, 'o.cluster', 'o.kind', mayBeInUse))),
    },
  };
};

const events: Filter = (terms) => {
  const { within } = terms;
  const uids = `(select coalesce(jsonb_agg(u), '[]') from jsonb_array_elements_text(t.data -> 'uids') u
    where ${objectIsInside(terms, `o.uid = u and o.cluster || '' = t.cluster`)})`;
  return {
    rows: `case
      when t.cluster is null or ${within.covers('t.cluster')} then true
      when not ${within.reaches('t.cluster')} then false
      when t.uid is not null then ${objectIsInside(terms, `o.uid = t.uid and o.cluster || '' = t.cluster and o.kind = t.kind`)}
      when t.data ? 'plan' then ${planIsSeen(terms, `t.data ->> 'plan'`, 't.cluster')} or t.data ? 'uids' and ${uids} <> '[]'
      else t.type ~ '^(stream[.]|cluster[.]|paused$|resumed$)' end`,
    columns: {
      data: `case
        when t.type like 'plan.%' and t.data ? 'uids' and not ${within.covers('t.cluster')} then jsonb_set(t.data, '{uids}', ${uids})
        when t.type = 'deletion.refused' and ${mayNameOthers(terms, 't.cluster', 't.kind', `t.data ->> 'reason' = 'InUse'`)}
          then jsonb_set(t.data, '{message}', '"${CAUSE_WITHHELD}"')
        else t.data end`,
    },
  };
};

/** The counts that say nothing of a cluster's namespaces. */
const OF_THE_CLUSTER = `t.counted in ('streams', 'queue')`;

const namespaceIsInside = ({ within }: Terms, namespace: string): string =>
  within.has({ cluster: 't.cluster', kind: `''`, namespace, name: `''` });

const anyIsInside = (terms: Terms, namespaces: string): string =>
  `exists (select from unnest(${namespaces}) namespace_name where ${namespaceIsInside(terms, 'namespace_name')})`;

const countOfCluster = ({ within }: Terms): string =>
  `(t.counted = 'unreadable' or ${within.covers('t.cluster')} or ${OF_THE_CLUSTER} and ${within.reaches('t.cluster')})`;

/** Plans of several namespaces are counted together, with those as their `basis`. */
const countOfNamespace = (terms: Terms): string =>
  `case when t.counted = 'pastPlans' then ${anyIsInside(terms, 't.basis')} else ${namespaceIsInside(terms, 't.namespace')} end`;

export const TABLE_RULES: Readonly<Record<string, Filter | typeof OPEN>> = {
  policy_sets: OPEN,
  policy_sources: OPEN,
  window_sources: OPEN,
  closed_windows: OPEN,
  log_start: OPEN,
  audit_base: OPEN,
  audit_head: OPEN,
  offsets: OPEN,
  touched: OPEN,
  unreadable_messages: OPEN,
  // Its keys are hashes, and are asked only for an object that is inside.
  last_uses: OPEN,

  clusters: byCluster('name'),
  watchers: byCluster('cluster'),
  streams: byCluster('cluster'),
  blind_spells: byCluster('cluster'),
  pauses: ({ within }) => ({ rows: `t.cluster = '' or ${within.reaches('t.cluster')}` }),

  // A cluster is counted whole or by its namespaces, never both.
  cluster_counts: (terms) => ({ rows: countOfCluster(terms) }),
  namespace_counts: (terms) => ({ rows: `not ${terms.within.covers('t.cluster')} and ${countOfNamespace(terms)}` }),
  count_changes: (terms) => ({ rows: `${countOfCluster(terms)} or ${countOfNamespace(terms)}` }),

  objects: byPlace,
  backups: byPlace,
  restore_items: byPlace,
  dirty: byObject,
  reads: byObject,
  findings,
  past_findings: findings,
  plan_items: planItems,
  events,

  plans: (terms) => ({
    rows: `case when t.namespaces is null then ${planIsSeen(terms, 't.id', 't.cluster')}
      else ${terms.within.covers('t.cluster')} or ${anyIsInside(terms, 't.namespaces')} end`,
    // While it waits after a revoked approval, its message names what it has come to take along.
    columns: {
      message: withheld(
        't.message',
        `t.revocations > 0 and t.snoozed_until is null and not ${terms.within.covers('t.cluster')}`,
      ),
    },
  }),
  inspections: (terms) => ({
    ...byObject(terms),
    columns: {
      takes: `'[]'::jsonb`,
      problem: withheld('t.problem', ofObject(terms, mayNameOthers(terms, 'o.cluster', 'o.kind', 'false'))),
    },
  }),
  // What went with a CRD may be known only by its backup and the CRD's intent.
  intents: ({ within, all }) => ({
    rows: `${within.has(placeOfRef(intended('t.entry'), 't.cluster'))} or exists (
      select from ${all}backups b where b.plan_id = t.plan_id and b.target_uid = t.uid and ${within.has(placeOfRow('b'))} offset 0)`,
    columns: { takes: `case when t.takes is not null then '[]'::jsonb end` },
  }),
  // `record` must stay as it is for its indexes, so `withheldFrom` is applied to the rows that were read.
  audit: (terms) => ({
    rows: `case
      when t.name is not null then ${terms.within.has(placeOfRef(`t.record -> 'object'`))}
      when t.plan_id is not null then ${planIsSeen(terms, 't.plan_id', 't.cluster')}
      else t.cluster is null or ${terms.within.reaches('t.cluster')} end`,
  }),
  restores: ({ within, all }) => ({
    rows: `exists (select from ${all}restore_items i where i.restore_id = t.id and ${within.has(placeOfRow('i'))})`,
  }),
  owner_backups: ({ within }) => ({ rows: within.covers('t.cluster') }),
  unsticks: ({ within }) => ({ rows: within.covers(`(t.object ->> 'cluster')`) }),
  // The totals are not kept by namespace, so a part of a cluster gets the sum of the shares that are still on record.
  freed_totals: ({ within, all }) => {
    const total = (column: string): string => `case when ${within.covers('t.cluster')} then t.${column} else (
      select coalesce(sum(f.${column}), 0) from ${all}freed_objects f, lateral (
        select ${intended('entry')} as ref from ${all}intents where uid = f.uid and cluster = f.cluster) i
      where f.cluster = t.cluster and f.policy = t.policy and ${within.has(placeOfRef('i.ref', 'f.cluster'))}) end`;
    return {
      rows: within.reaches('t.cluster'),
      columns: { storage_bytes: total('storage_bytes'), load_balancers: total('load_balancers') },
    };
  },
};
