import { z } from 'zod';
import { APPROVAL_REASONS, REASONS } from '../findings.js';
import { heldByWindows } from '../windows.js';

/** What a plan that a preview or a replay supposes would wait for. */
export const waits = z.object({
  cause: z.enum(REASONS).describe('The reason for which the plan is made'),
  needs: z.array(z.enum(APPROVAL_REASONS)).describe('What a person would have to approve'),
  graceSeconds: z.number().describe('Its grace period. For a plan that exists, what is left of it'),
  ...heldByWindows,
  paused: z.boolean().optional().describe('A pause holds it. A replay ignores pauses'),
  blind: z.string().optional().describe('The blind stream that holds it at the end of a replay'),
});
export type Waits = z.infer<typeof waits>;
