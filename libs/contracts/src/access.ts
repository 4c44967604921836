import { z } from 'zod';

/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'approver', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const roleAllows = (held: Role | undefined, needed: Role): boolean =>
  held !== undefined && ROLES.indexOf(held) >= ROLES.indexOf(needed);

export const whoami = z.object({
  actor: z.string().describe('The name that the trail gives the caller'),
  role: z.enum(ROLES),
});
export type Whoami = z.infer<typeof whoami>;
