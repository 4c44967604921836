import { type AuditRecord, type Finding, type ObjectRef, type Plan, formatDuration } from '#contracts';
import { describe } from '#ownership';
import type { View } from './lists.js';
import { counted } from './text.js';

export const age = (time: string | undefined): string | undefined =>
  time && formatDuration(Date.now() - Date.parse(time));

export const placeOf = ({ namespace, name }: ObjectRef): string =>
  namespace === undefined ? name : `${namespace}/${name}`;

function ownersOf({ owners = [], object }: Partial<Pick<Finding, 'owners' | 'object'>>): string | undefined {
  const [first] = owners;
  return first && describe(first, object?.cluster) + (owners.length > 1 ? ` +${owners.length - 1}` : '');
}

export const FINDINGS: View<Finding> = {
  none: 'No findings.',
  columns: [
    { title: 'CLUSTER', cell: ({ object }) => object.cluster },
    { title: 'KIND', cell: ({ object }) => object.kind },
    { title: 'NAME', cell: ({ object }) => placeOf(object) },
    { title: 'AGE', cell: ({ createdAt }) => age(createdAt) },
    { title: 'POLICY', cell: ({ policy }) => policy },
    { title: 'VERDICT', cell: ({ verdict }) => verdict },
    { title: 'REASON', cell: ({ reason }) => reason },
    { title: 'OWNER', cell: ownersOf, wide: true },
    { title: 'PLAN', cell: ({ plan }) => plan, wide: true },
    { title: 'UID', cell: ({ object }) => object.uid, wide: true },
    { title: 'WHY', cell: ({ message }) => message },
  ],
};

function noteOn(plan: Plan): string | undefined {
  const stuck = plan.objects.filter(({ stuckOn }) => stuckOn);
  if (stuck.length > 0)
    return `${counted(stuck.length, 'object')} stuck on ${[...new Set(stuck.flatMap(({ stuckOn }) => stuckOn))].join(', ')}`;
  if (plan.paused) return 'paused';
  const left = Date.parse(plan.dueAt) - Date.now();
  if (plan.state === 'Waiting' && left > 0) return `grace ends in ${formatDuration(left)}`;
  return plan.message ?? plan.objects.find(({ message }) => message)?.message;
}

export const PLANS: View<Plan> = {
  none: 'No plans.',
  columns: [
    { title: 'PLAN', cell: ({ id }) => id },
    { title: 'CLUSTER', cell: ({ cluster }) => cluster },
    { title: 'POLICY', cell: ({ policy }) => policy },
    { title: 'OWNER', cell: ({ owner, cluster }) => describe(owner, cluster) },
    { title: 'OBJECTS', cell: ({ objects }) => objects.length },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'REASON', cell: ({ reason, reasons }) => reasons.join(',') || reason },
    { title: 'AGE', cell: ({ createdAt }) => age(createdAt) },
    { title: 'DELETIONS', cell: ({ deletions }) => deletions, wide: true },
    { title: 'APPROVED BY', cell: ({ approvedBy }) => approvedBy, wide: true },
    { title: 'NOTE', cell: noteOn },
  ],
};

export const AUDIT: View<AuditRecord> = {
  none: 'No records.',
  columns: [
    { title: 'ID', cell: ({ id }) => id, wide: true },
    { title: 'TIME', cell: ({ time }) => time.replace(/\.\d+/, '') },
    { title: 'ACTOR', cell: ({ actor }) => actor },
    { title: 'ACTION', cell: ({ action }) => action },
    { title: 'OUTCOME', cell: ({ outcome }) => outcome },
    { title: 'CLUSTER', cell: ({ cluster }) => cluster },
    { title: 'OBJECT', cell: ({ object }) => object && describe(object) },
    { title: 'POLICY', cell: ({ policy }) => policy },
    { title: 'PLAN', cell: ({ plan }) => plan, wide: true },
    { title: 'OWNER', cell: ownersOf, wide: true },
    { title: 'APPROVED BY', cell: ({ approvedBy }) => approvedBy, wide: true },
    { title: 'WHY', cell: ({ reason, message }) => [reason, message].filter(Boolean).join(': ') || undefined },
  ],
  csv: [
    ...(['id', 'time', 'actor', 'action', 'outcome', 'cluster'] as const).map((title) => ({
      title,
      cell: (record: AuditRecord) => record[title],
    })),
    ...(['kind', 'namespace', 'name', 'uid'] as const).map((title) => ({
      title,
      cell: ({ object }: AuditRecord) => object?.[title],
    })),
    { title: 'owners', cell: ({ owners, cluster }) => owners?.map((owner) => describe(owner, cluster)).join(' | ') },
    ...(['policy', 'policyDigest', 'plan', 'reason', 'message', 'approvedBy', 'hash'] as const).map((title) => ({
      title,
      cell: (record: AuditRecord) => record[title],
    })),
  ],
};
