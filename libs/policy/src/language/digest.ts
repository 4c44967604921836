// A policy's digest is stored with its plans, and another digest cancels them. So no upgrade may change it.
import { canonicalJson, digestOf, parseDuration } from '#contracts';
import { POLICY_API_VERSION, POLICY_KIND, type Spec, policySchema } from './schema.js';

/** The fields that count even when they have their default, as they did in format 1. Never add to these. */
const ALWAYS_COUNTED = new Set([
  'mode',
  'grace',
  'deleteWhen',
  'strayMinAge',
  'keepIfUsedBy',
  'ignoreOwnerKinds',
  'ignoreKeepMarks',
  'allowDataLoss',
  'marks',
  'budget.deletions',
  'budget.owners',
  'budget.per',
  'owners.successor',
]);

/** The least that a policy must say. What parsing adds to it is a default. */
const LEAST = {
  dependents: { kinds: ['Kind'] },
  owners: [{ kind: 'Kind' }],
  keepIfUsedBy: [{ kind: 'Kind', picks: 'true' }],
  budget: {},
};

const DEFAULTS = policySchema.parse({
  apiVersion: POLICY_API_VERSION,
  kind: POLICY_KIND,
  metadata: { name: 'least' },
  spec: LEAST,
}).spec;

export const milliseconds = (duration: string): number => parseDuration(duration) ?? 0;
const sorted = (list: readonly string[] | undefined): string[] | undefined => list && [...new Set(list)].sort();

/** Leaves out each later field that has its default, so that a policy which does not use it keeps its digest. */
function withoutLaterDefaults(value: unknown, defaults: unknown, least: unknown, path: string): unknown {
  if (typeof least !== 'object' || least === null || typeof value !== 'object' || value === null) return value;
  const at = (parent: unknown, key: string | number): unknown => (parent as Record<string, unknown>)[key];
  if (Array.isArray(value)) return value.map((item) => withoutLaterDefaults(item, at(defaults, 0), at(least, 0), path));
  const fields = Object.entries(value).flatMap(([key, field]) => {
    if (key in least) return [[key, withoutLaterDefaults(field, at(defaults, key), at(least, key), `${path}${key}.`)]];
    const isDefault = canonicalJson(field) === canonicalJson(at(defaults, key));
    return isDefault && !ALWAYS_COUNTED.has(path + key) ? [] : [[key, field]];
  });
  return Object.fromEntries(fields);
}

/** Spellings that mean the same give the same digest, since an edit cancels plans and starts grace periods again. */
export function digestOfSpec(whole: Spec, defaults: Spec = DEFAULTS): string {
  const { dependents, budget, ...spec } = withoutLaterDefaults(whole, defaults, LEAST, '') as Spec;
  return digestOf({
    ...spec,
    grace: milliseconds(spec.grace),
    strayMinAge: milliseconds(spec.strayMinAge),
    ...(spec.unusedFor !== undefined && { unusedFor: milliseconds(spec.unusedFor) }),
    ...(typeof spec.expire?.after === 'string' && {
      expire: { ...spec.expire, after: parseDuration(spec.expire.after) ?? spec.expire.after },
    }),
    budget: { ...budget, per: milliseconds(budget.per) },
    dependents: {
      ...dependents,
      kinds: sorted(dependents.kinds),
      clusters: sorted(dependents.clusters),
      namespaces: sorted(dependents.namespaces),
      excludeNamespaces: sorted(dependents.excludeNamespaces ?? []),
    },
    // Backups change no verdict, so turning them on or off is no edit.
    owners: spec.owners.map(({ backup, backupIf, ...link }) => ({
      ownerReference: false,
      whenDropped: 'Keep',
      ...link,
    })),
    ignoreOwnerKinds: sorted(spec.ignoreOwnerKinds),
    ignoreKeepMarks: sorted(spec.ignoreKeepMarks),
    marks: sorted(spec.marks),
  });
}
