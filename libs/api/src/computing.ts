import { setImmediate } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';
import pLimit from 'p-limit';
import { UserError } from '#contracts';

const inTurn = pLimit(1);

/** Runs one long computation at a time. `breathe` lets the process do its other work, and throws once the caller has left. */
export function compute<Result>(
  reply: FastifyReply,
  work: (breathe: () => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const breathe = async (): Promise<void> => {
    await setImmediate();
    if (reply.raw.destroyed) throw new UserError('the connection was closed; ask again');
  };
  return inTurn(() => breathe().then(() => work(breathe)));
}
