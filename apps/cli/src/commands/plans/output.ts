import { type Plan, type PlannedObject, counted, formatDuration, outsideInWords, rejectionInWords } from '#contracts';
import { describe, freesWords, holdInWords } from '#ownership';
import type { Format } from '../../options.js';
import { age, briefName } from '../../output/cells.js';
import { FREES_COLUMNS } from '../../output/frees.js';
import type { View } from '../../output/lists.js';
import type { Column } from '../../output/table.js';

/** An object's message, and after a failure when it is tried again. */
export function failureOf({ message, retryAt }: Pick<PlannedObject, 'message' | 'retryAt'>): string | undefined {
  const wait = Date.parse(retryAt ?? '') - Date.now();
  return wait >= 1000 ? `${message} (next attempt in ${formatDuration(wait)})` : message;
}

function progressOf(plan: Plan): string | undefined {
  const stuck = plan.objects.filter(({ stuckOn }) => stuckOn);
  if (stuck.length > 0)
    return `${counted(stuck.length, 'object')} waiting for the finalizer ${[...new Set(stuck.flatMap(({ stuckOn }) => stuckOn))].join(', ')}`;
  if (plan.rejection) return rejectionInWords(plan.rejection);
  if (plan.paused) return 'paused';
  if (plan.state === 'Waiting' && plan.closedWindows?.length) return holdInWords(plan);
  const left = Date.parse(plan.dueAt) - Date.now();
  if (plan.state === 'Waiting' && left > 0) return `grace period ends in ${formatDuration(left)}`;
  const failing = plan.objects.find(({ retryAt, message }) => retryAt && message === plan.failure?.message);
  if (failing) return `${describe(failing)}: ${failureOf(failing)}`;
  if (plan.failure) return failureOf(plan.failure);
  return plan.message ?? plan.objects.find(({ message }) => message)?.message;
}

const noteOn = (plan: Plan): string | undefined =>
  [
    plan.outside && outsideInWords(plan.outside),
    progressOf(plan),
    plan.frees && freesWords(plan.frees, plan.finishedAt !== undefined),
  ]
    .filter(Boolean)
    .join('; ') || undefined;

const columnsFor = (format: Format): Column<Plan>[] => [
  { title: 'PLAN', cell: ({ id }) => id },
  { title: 'CLUSTER', cell: ({ cluster }) => cluster },
  { title: 'POLICY', cell: ({ policy }) => policy, optional: true },
  { title: 'OWNER', cell: ({ owner, cluster }) => (format === 'wide' ? describe : briefName)(owner, cluster) },
  { title: 'OBJECTS', cell: ({ objects }) => objects.length },
  { title: 'STATE', cell: ({ state }) => state },
  { title: 'REASON', cell: ({ reason, reasons }) => reasons.join(',') || reason },
  { title: 'AGE', cell: ({ createdAt }) => age(createdAt), optional: true },
  { title: 'DELETIONS', cell: ({ deletions }) => deletions, wide: true },
  { title: 'APPROVED BY', cell: ({ approvedBy }) => approvedBy, wide: true },
  { title: 'NOTE', cell: noteOn, prose: true },
];

export const plansView = (format: Format): View<Plan> => ({
  columns: columnsFor(format),
  csv: [...columnsFor(format), { title: 'OPENS AT', cell: ({ opensAt }) => opensAt }, ...FREES_COLUMNS],
});
