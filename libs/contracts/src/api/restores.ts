import { z } from 'zod';
import { objectRef } from '../refs.js';
import { MOST_PLANS_A_DECISION } from './decisions.js';
import { objectFilters, text } from './filters.js';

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

/** `Exists`: another object has its name. `Skipped`: it had finished, or its controller makes it again. */
export const RESTORE_STATES = ['Pending', 'Restored', 'WouldRestore', 'Exists', 'Skipped', 'Failed'] as const;
export type RestoreState = (typeof RESTORE_STATES)[number];

export const restoredObject = objectRef.extend({
  plan: z.string(),
  state: z.enum(RESTORE_STATES),
  message: z.string().optional(),
  /** The UID that it has now. */
  newUid: z.string().optional(),
  isOwner: z.literal(true).optional().describe('It is an owner that `withOwner` added. It may be in another cluster'),
});
export type RestoredObject = z.infer<typeof restoredObject>;

export const restore = z.object({
  id: z.string(),
  dryRun: z.boolean(),
  done: z.boolean(),
  items: z.array(restoredObject),
});
export type Restore = z.infer<typeof restore>;

export const lastRestore = restoredObject
  .pick({ state: true, message: true, newUid: true })
  .extend({ id: z.string(), actor: z.string(), time: z.string() })
  .describe('Of a deleted object: the restore that brought it back, or else the latest that tried');
export type LastRestore = z.infer<typeof lastRestore>;

export const backedUpOwner = z
  .object({
    asOf: z.string().describe('The last time at which the owner is known to have been as its backup holds it'),
    mayBeStale: z.boolean().describe('Its deletion was not seen, so it may have changed after that time'),
  })
  .describe("Set while the plan's owner is gone and has a backup, so that `withOwner` can restore it");
export type BackedUpOwner = z.infer<typeof backedUpOwner>;

/** What a plan's detail says of undoing it. */
export const planRestores = z.object({
  restored: z.int().describe('How many of the `restorable` ones are back, with all that went along, or were skipped'),
  backedUpOwner: backedUpOwner.optional(),
  ownerRestore: lastRestore.optional().describe("The same as an object's `restore`, for the plan's owner"),
});
export type PlanRestores = z.infer<typeof planRestores>;

/** What a cluster's status says of the owners that `backup: true` asks for. */
export const ownerBackupStatus = z.object({
  noBackupKey: z.literal(true).optional().describe('Its watcher has no key, so no owner in it is backed up'),
  ownersTooLarge: z.int().optional().describe('How many of its owners are too large to back up'),
});
export type OwnerBackupStatus = z.infer<typeof ownerBackupStatus>;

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
