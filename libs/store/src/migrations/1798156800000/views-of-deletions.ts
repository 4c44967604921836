import { type Columns, OBJECT, ownerColumns, view } from './view.js';

const PAUSED = `exists (select from pauses x where x.cluster in ('', p.cluster) and x.policy in ('', p.policy))`;
const SHOWN_ITEM = `(i.state <> 'Withdrawn' or p.state = 'Cancelled')`;

const plans = view(
  'gleaner_plans',
  'Each plan, in every state.',
  {
    plan: ['p.id', "The plan's id"],
    cluster: ['p.cluster', 'The cluster of its objects'],
    policy: ['p.policy', "The policy's name"],
    state: [
      `case when p.state = 'Running' and ${PAUSED} then 'Waiting' else p.state end`,
      'Reported, Waiting, NeedsApproval, Running, Done, Cancelled or Rejected',
    ],
    cause: ['p.cause', 'The reason code of its findings'],
    approval_reasons: [`nullif(array_to_string(p.reasons, ','), '')`, 'Why it waits for a person, with commas'],
    ...ownerColumns('p.owner'),
    objects: [
      `(select count(*)::integer from plan_items i where i.plan_id = p.id and ${SHOWN_ITEM})`,
      'How many objects it holds',
    ],
    deletions: ['p.weight', 'What it counts against the budget: its objects and their contents'],
    paused: [`p.state in ('Waiting', 'NeedsApproval', 'Running') and ${PAUSED}`, 'Whether a pause holds it'],
    approved_by: ['p.approved_by', 'Who approved it'],
    message: ['p.message', 'A remark, such as why it was cancelled'],
    created_at: ['p.created_at', 'When it was formed'],
    due_at: ['p.due_at', 'When its grace ends'],
    finished_at: ['p.finished_at', 'When it ended'],
  },
  'plans p',
);

const planObjects = view(
  'gleaner_plan_objects',
  'Each object of each plan.',
  {
    plan: ['i.plan_id', "The plan's id"],
    ...OBJECT,
    state: ['i.state', 'Pending, Deleted, AlreadyGone, Refused, or Withdrawn in a cancelled plan'],
    message: ['i.message', 'Why it was refused, or why the last attempt failed'],
    stuck_on: [
      `case when i.state in ('Deleted', 'AlreadyGone') and o.lived_until is null and o.deletion is not null then coalesce(
        (select string_agg(f, ',') from jsonb_array_elements_text(o.snapshot #> '{metadata,finalizers}') f),
        case when o.kind = 'Namespace' then 'kubernetes' end) end`,
      'The finalizers that hold it after its deletion was accepted, with commas',
    ],
  },
  `plan_items i join plans p on p.id = i.plan_id join objects o on o.id = i.object_id where ${SHOWN_ITEM}`,
);

/** Of a row `a` of `audit`. */
const RECORD: Columns = {
  cluster: ['a.cluster', "The object's cluster"],
  kind: [`a.record #>> '{object,kind}'`, 'Kind or Kind.group'],
  namespace: [`a.record #>> '{object,namespace}'`, 'Null when it is cluster-scoped'],
  name: ['a.name', "The object's name"],
  uid: [`a.record #>> '{object,uid}'`, "The object's UID"],
  ...ownerColumns(`a.record -> 'owners' -> 0`),
  owners: [`a.record -> 'owners'`, 'Every owner; the owner_ columns give the first'],
  policy: [`a.record ->> 'policy'`, "The policy's name"],
  policy_digest: [`a.record ->> 'policyDigest'`, "The policy's version"],
  plan: ['a.plan_id', "The plan's id"],
  reason: [`a.record ->> 'reason'`, 'A reason code, or what a person gave'],
  message: [`a.record ->> 'message'`, 'Why, in words'],
  approved_by: [`a.record ->> 'approvedBy'`, 'Who approved the deletion; null when the policy alone allowed it'],
  proof_read_at: [`(a.record #>> '{proof,readAt}')::timestamptz`, 'When the owners were read live'],
  proof_resource_version: [`a.record #>> '{proof,resourceVersion}'`, 'The version that was backed up and deleted'],
};

const audit = view(
  'gleaner_audit',
  'Each record of the trail.',
  {
    id: ['a.id', 'Its place in the chain'],
    time: ['a.time', 'When it was written'],
    actor: [`a.record ->> 'actor'`, 'A person, or gleaner'],
    action: [`a.record ->> 'action'`, 'Such as Delete, Restore, Approve, Pause, PolicyChange or Prune'],
    outcome: [`a.record ->> 'outcome'`, 'Intended, Refused, Failed, Deleted, AlreadyGone or Done'],
    ...RECORD,
    hash: ['a.hash', 'Its hash, which can serve as an anchor'],
  },
  'audit a',
);

const deletions = view(
  'gleaner_deletions',
  'Each object that Gleaner deleted, or set out to delete and found gone.',
  {
    id: ['a.id', 'Its final record in the trail'],
    time: ['a.time', 'When that was written'],
    outcome: [`a.record ->> 'outcome'`, 'Deleted, or AlreadyGone: by another hand, or by a call whose reply was lost'],
    ...RECORD,
    reason: [`a.record ->> 'reason'`, "The verdict's reason code"],
    approved_at: ['approval.time', 'When it was approved; null once that record is pruned'],
    approval_reason: [`approval.record ->> 'reason'`, 'What the approver gave as the reason'],
    has_backup: [
      `exists (select from intents i join backups b on b.plan_id = i.plan_id and b.target_uid = i.uid and b.uid = i.uid
        where i.uid = a.record #>> '{object,uid}' and i.cluster = a.cluster)`,
      'Whether a backup remains',
    ],
    restored_at: [
      `(select max(r.time) from audit r
        where r.record ->> 'action' = 'Restore' and r.record #>> '{object,uid}' = a.record #>> '{object,uid}'
          and r.cluster = a.cluster and r.record ->> 'outcome' = 'Done')`,
      'When it was last restored',
    ],
  },
  `audit a left join lateral (
     select time, record from audit
     where a.record ? 'approvedBy' and record ->> 'action' = 'Approve' and plan_id = a.plan_id and id < a.id
     order by id desc limit 1
   ) approval on true
   where a.record ->> 'outcome' in ('Deleted', 'AlreadyGone')`,
);

export const DELETION_VIEWS = [plans, planObjects, audit, deletions];
