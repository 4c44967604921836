import { z } from 'zod';

export const latestDecision = z
  .object({
    action: z.enum(['Approve', 'Reject', 'Snooze', 'Revoke']),
    actor: z.string(),
    time: z.string(),
    reason: z.string().optional(),
  })
  .describe('The latest decision about it, while the audit trail holds that. `Revoke`: Gleaner revoked an approval');
export type LatestDecision = z.infer<typeof latestDecision>;
