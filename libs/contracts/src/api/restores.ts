import { z } from 'zod';
import { MOST_PLANS_A_DECISION } from './decisions.js';
import { objectFilters, text } from './filters.js';
import { restoredObject } from './restored.js';

export const restoreRequest = z
  .strictObject({
    plans: z.array(text).max(MOST_PLANS_A_DECISION),
    ...objectFilters,
    /** Each is `KIND/NAME`. */
    only: z.array(text.regex(/^[^/]+\/[^/]+$/, 'write it as KIND/NAME')).max(1000),
    withOwner: z.boolean().describe('Restore the deleted owner first, from the backup that `backup: true` keeps'),
    dryRun: z.boolean(),
    reason: text,
  })
  .partial();
export type RestoreRequest = z.infer<typeof restoreRequest>;

export const restore = z.object({
  id: z.string(),
  dryRun: z.boolean(),
  done: z.boolean(),
  items: z.array(restoredObject),
});
export type Restore = z.infer<typeof restore>;

export interface Restorable {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
  /** The object whose deletion took it: itself, its container, or an owner. */
  readonly target: string;
  /** The UIDs in its ownerReferences. */
  readonly parents: readonly string[];
  /** Set once it exists again, though it may still lack its ownerReferences. */
  readonly newUid?: string;
}
