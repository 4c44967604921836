// What other replies say of restores, and of the backups of owners.
import { z } from 'zod';
import { objectRef } from '../refs.js';

/** `Exists`: another object has its name. `Skipped`: it had finished, or its controller makes it again. */
export const RESTORE_STATES = ['Pending', 'Restored', 'WouldRestore', 'Exists', 'Skipped', 'Failed'] as const;
export type RestoreState = (typeof RESTORE_STATES)[number];

export const restoredObject = objectRef.extend({
  plan: z.string().describe('Empty for an owner that was named by its UID, and of which nothing was deleted'),
  state: z.enum(RESTORE_STATES),
  message: z.string().optional(),
  /** The UID that it has now. */
  newUid: z.string().optional(),
  isOwner: z.literal(true).optional().describe('It is an owner that `withOwner` added. It may be in another cluster'),
});
export type RestoredObject = z.infer<typeof restoredObject>;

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
