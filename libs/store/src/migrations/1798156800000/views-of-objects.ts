import { OBJECT, ownerColumns, view } from './view.js';

const stateOf = (object: string): string => `case when ${object}.forgotten then 'Forgotten'
  when ${object}.lived_until is not null then 'Gone' when ${object}.deletion is not null then 'Terminating'
  when ${object}.id is not null then 'Live' end`;

const streams = view(
  'gleaner_streams',
  'Each kind that is or was watched in a cluster, and whether it is blind now.',
  {
    cluster: ['s.cluster', 'The cluster'],
    kind: ['s.kind', 'Kind or Kind.group'],
    watched: [`s.phase <> 'stopped'`, 'False once no policy needs it, or its cluster is retired'],
    blind: [
      `coalesce(
        case when c.offered_fingerprint is not null then 'another cluster now answers under this name' end,
        case when s.phase = 'stopped' then 'it is not being watched' end,
        case when w.heard_at is null or w.heard_at < statement_timestamp() - interval '30 seconds'
          then 'its watcher is silent' end,
        s.blind,
        w.blind,
        case when not s.listed then 'its first list has not finished' end)`,
      'Why it is blind; null when it is not',
    ],
    heard_at: [`nullif(s.heard_at, 'epoch')`, 'The last word from the API server'],
  },
  'streams s join clusters c on c.name = s.cluster left join watchers w on w.cluster = s.cluster and w.id = s.watcher',
);

const spells = view(
  'gleaner_blind_spells',
  "Each stretch in which a stream's changes went unseen.",
  {
    cluster: ['cluster', 'The cluster'],
    kind: ['kind', 'Kind or Kind.group'],
    since: ['since', 'Its start; null for all the time before the first list'],
    until: ['until', 'Its end; null while it lasts'],
    reason: ['reason', 'Why, in words'],
  },
  `(select cluster, kind, since, until, reason from blind_spells
    union all select cluster, kind, heard_at, null, blind from gleaner_streams where blind is not null) spells`,
);

const objects = view(
  'gleaner_objects',
  'Each object of a watched kind, live or dead.',
  {
    ...OBJECT,
    state: [stateOf('o'), 'Live, Terminating, Gone, or Forgotten when its cluster was replaced or retired'],
    labels: [`o.snapshot #> '{metadata,labels}'`, 'Its last labels'],
    created_at: [`(o.snapshot #>> '{metadata,creationTimestamp}')::timestamptz`, 'Its creationTimestamp'],
    gone_at: ['o.gone_at', 'When it was found gone, or forgotten'],
  },
  'objects o',
);

const events = view(
  'gleaner_events',
  'Each change of an object that Gleaner saw.',
  {
    id: ['e.id', 'Orders the events of one object'],
    time: ['e.time', 'When it was seen'],
    type: [`substr(e.type, 8)`, 'created, relabeled, changed, deleted, or reread for a policy that reads other fields'],
    ...OBJECT,
    cluster: ['e.cluster', "The object's cluster"],
    kind: ['e.kind', 'Kind or Kind.group'],
    uid: ['e.uid', "The object's UID"],
    via: [`e.data ->> 'via'`, 'watch, or list when it may have happened earlier'],
    labels: [`e.data #> '{object,metadata,labels}'`, 'The labels after it; null for a deletion that a list showed'],
  },
  `events e left join objects o on o.uid = e.uid and o.cluster = e.cluster and o.kind = e.kind
   where e.type like 'object.%'`,
);

const findings = view(
  'gleaner_findings',
  'The present verdict on each live object under each policy, Owned ones too.',
  {
    ...OBJECT,
    policy: ['f.policy', "The policy's name"],
    verdict: [`case when b.words is null then f.verdict else 'Unknown' end`, 'Owned, Orphan, Stray, Kept or Unknown'],
    reason: [
      `case when b.words is null then f.reason else 'Blind' end`,
      'Its code; Blind while a stream that it rests on is blind',
    ],
    message: [`coalesce(b.words || '; it was last ' || f.verdict || ', as ', '') || f.message`, 'Why, in words'],
    since: ['f.since', 'Since when it has had its reason, blindness apart'],
    plan: ['f.plan_id', 'The plan that holds it'],
  },
  // One map of the blind streams for the whole query.
  `findings f join objects o on o.id = f.object_id
   cross join (
     select jsonb_object_agg(cluster || '/' || kind, kind || ' in cluster ' || cluster || ' is blind: ' || blind) as streams
     from gleaner_streams where blind is not null) blind
   left join lateral (select blind.streams ->> key as words from unnest(f.basis) key where blind.streams ? key limit 1) b on true
   where o.lived_until is null`,
);

const JUDGED = 'object_id, policy, policy_digest, verdict, reason, message, plan_id, written_at';

const history = view(
  'gleaner_finding_history',
  'Each verdict as it was recorded, past or present. Blindness is not applied.',
  {
    ...OBJECT,
    policy: ['f.policy', "The policy's name"],
    policy_digest: ['f.policy_digest', "The policy's version"],
    verdict: ['f.verdict', 'Owned, Orphan, Stray, Kept or Unknown'],
    reason: ['f.reason', 'Its code'],
    message: ['f.message', 'Why, in words'],
    plan: ['f.plan_id', 'The plan that held it'],
    valid_from: ['f.written_at', 'When it was recorded'],
    valid_until: ['f.until', 'When it was replaced or ended; null for the present one'],
  },
  `(select ${JUDGED}, until from past_findings union all select ${JUDGED}, null from findings) f
   join objects o on o.id = f.object_id`,
);

const edges = view(
  'gleaner_edges',
  'Each owner of each live object, by a policy or by an ownerReference.',
  {
    ...OBJECT,
    policy: ['e.policy', 'The policy that links them; null for an ownerReference'],
    ...ownerColumns('e.owner'),
    owner_namespace: [
      `coalesce(e.owner ->> 'namespace', nullif(w.namespace, ''))`,
      "The owner's namespace, where known",
    ],
    owner_state: [stateOf('w'), 'As state in gleaner_objects; null when the owner is not on record'],
  },
  `objects o cross join lateral (
     select f.policy, owner from findings f, jsonb_array_elements(f.owners) owner where f.object_id = o.id
     union all
     select null, jsonb_build_object('cluster', o.cluster, 'name', r -> 'name', 'uid', r -> 'uid',
       'kind', concat_ws('.', r ->> 'kind', substring(r ->> 'apiVersion' from '^(.+)/')))
     from jsonb_array_elements(o.snapshot #> '{metadata,ownerReferences}') r
   ) e
   left join objects w on w.uid = e.owner ->> 'uid' and w.cluster = e.owner ->> 'cluster' and w.kind = e.owner ->> 'kind'
   where o.lived_until is null`,
);

export const OBJECT_VIEWS = [streams, spells, objects, events, findings, history, edges];
