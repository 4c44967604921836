import type { LogGap, LoggedEvent } from '#contracts';
import { type Fleet, Holdings } from '../holdings.js';
import type { Policy } from '../policy.js';

/** What the policies read and the log lacks. */
export function gapsIn(events: readonly LoggedEvent[], policies: readonly Policy[], clusters: Fleet): LogGap[] {
  const holdings = new Holdings('the log');
  for (const event of events) {
    if (!('kind' in event)) continue;
    if (event.type === 'stream.listed') holdings.list(event.cluster, event.kind);
    if ('since' in event.data)
      holdings.add(event.cluster, event.kind, event.data.paths ?? [], event.data.object, event.time);
  }
  return holdings.gaps(policies, clusters);
}
