import { z } from 'zod';
import {
  EXIT,
  type Restore,
  type RestoreRequest,
  type RestoredObject,
  UsageError,
  counted,
  objectFilters,
  parseDuration,
  restoreRequest,
  valid,
} from '#contracts';
import type { ClusterFlags } from '#kube';
import { Progress, sleep } from '#runtime';
import { Client, type ConnectionFlags } from '../../client.js';
import { type FilterFlags, filterOf, flagOf } from '../../filters.js';
import type { Format } from '../../options.js';
import { placeOf } from '../../output/cells.js';
import { type View, printList } from '../../output/lists.js';
import { remark } from '../../output/text.js';

const POLL_MS = 300;

interface RestoreFlags
  extends ConnectionFlags, ClusterFlags, FilterFlags, Pick<RestoreRequest, 'only' | 'withOwner' | 'dryRun' | 'reason'> {
  readonly plan?: string;
  readonly wait: string;
  readonly output: Format;
}

const RESTORED: View<RestoredObject> = {
  none: 'Nothing to restore.',
  columns: [
    { title: 'CLUSTER', cell: ({ cluster }) => cluster },
    { title: 'KIND', cell: ({ kind }) => kind },
    { title: 'NAME', cell: placeOf },
    { title: 'PLAN', cell: ({ plan }) => plan, wide: true },
    { title: 'NEW UID', cell: ({ newUid }) => newUid, wide: true },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'NOTE', cell: ({ message }) => message, prose: true },
  ],
};

const pendingIn = ({ items }: Restore): RestoredObject[] => items.filter(({ state }) => state === 'Pending');

/** Follows a restore for as long as it makes progress. `work` does the executor's part where none runs. */
async function follow(
  client: Client,
  first: Restore,
  timeoutMs: number,
  work?: (restore: Restore) => Promise<void>,
): Promise<Restore> {
  const progress = new Progress();
  let [restore, movedAt] = [first, performance.now()];
  try {
    while (!restore.done && performance.now() - movedAt < timeoutMs) {
      const pending = pendingIn(restore);
      const why = pending.find(({ message }) => message)?.message;
      progress.show(`${counted(pending.length, 'object')} to go${why ? `: ${why}` : ''}`);
      await work?.(restore);
      // Each answer lists every item.
      await sleep(POLL_MS + Math.min(restore.items.length / 4, 3000));
      restore = await client.call('getRestore', { id: restore.id });
      if (pendingIn(restore).length < pending.length) movedAt = performance.now();
    }
    return restore;
  } finally {
    progress.stop();
  }
}

export function restore(ids: string[], flags: RestoreFlags): Promise<void> {
  const { only, withOwner, dryRun, reason, plan } = flags;
  const filters = filterOf(z.strictObject(objectFilters).partial(), flags);
  const request = valid(
    restoreRequest,
    { plans: plan === undefined ? ids : [...ids, plan], ...filters, only, withOwner, dryRun, reason },
    (key) => flagOf(key.split('.')[0] ?? key),
  );
  const timeoutMs = parseDuration(flags.wait);
  if (timeoutMs === undefined) throw new UsageError('--wait takes a duration, such as 90s');

  return Client.use(flags, async (client) => {
    const work = await client.local?.restorer(flags);
    const result = await follow(client, await client.call('requestRestore', request), Math.max(timeoutMs, 1), work);
    await printList([result.items], RESTORED, flags.output, {
      id: result.id,
      dryRun: result.dryRun,
      done: result.done,
    });
    if (!result.done)
      remark(
        `${counted(pendingIn(result).length, 'object')} could not be restored yet. ${client.live ? 'Gleaner keeps trying for ten minutes.' : 'Run this again.'}`,
      );
    if (!result.done || result.items.some(({ state }) => state === 'Failed')) process.exitCode = EXIT.failed;
  });
}
