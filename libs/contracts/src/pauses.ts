import { z } from 'zod';

export const pause = z.object({
  cluster: z.string().optional(),
  policy: z.string().optional(),
  actor: z.string(),
  reason: z.string().optional(),
  time: z.string(),
});
export type Pause = z.infer<typeof pause>;
