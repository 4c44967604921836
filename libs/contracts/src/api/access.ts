import { z } from 'zod';
import { ALL_ROLES } from './roles.js';

const globs = z.array(z.string()).readonly().optional();

export const limit = z.object({
  clusters: globs.describe('Names or globs. Absent: every cluster'),
  namespaces: globs.describe('Names or globs. Absent: every namespace, and the cluster-scoped objects'),
});

export const whoami = z.object({
  actor: z.string().describe('The name that the audit trail gives the caller'),
  role: z.enum(ALL_ROLES).describe('The highest role that the caller has anywhere'),
  grants: z
    .array(limit.extend({ role: z.enum(ALL_ROLES) }))
    .readonly()
    .optional()
    .describe('Each role that the caller has, and where it holds. Absent if `role` holds everywhere'),
});
export type Whoami = z.infer<typeof whoami>;

export const signedIn = whoami.extend({
  token: z.string().optional().describe('If set, it replaces the one that was sent, which no longer works'),
});
export type SignedIn = z.infer<typeof signedIn>;
