// One loop renews all that is on the screen, and notices when the server stops answering.
import { focusManager } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore } from 'react';
import { queries, useStatus } from './live.js';

const LEAST_PAUSE_MS = 1500;
const LONGEST_PAUSE_MS = 30_000;
/** The pause between rounds, as a multiple of the time that one takes. It limits the load that open tabs put on the planner. */
const PAUSE_FACTOR = 5;
/** In a longer pause, a cheap request this often shows that the server still answers. */
const CHECK_EVERY_MS = 3000;
const STALE_AFTER_MS = 5000;

let overdue = false;
const listeners = new Set<() => void>();

function setOverdue(value: boolean): void {
  overdue = value;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Asks again, or joins the requests that are under way. Returns how long the answers took. */
async function renew(key: 'live' | 'whoami', signal: AbortSignal): Promise<number> {
  if (signal.aborted || !focusManager.isFocused()) return 0;
  const start = performance.now();
  const timer = setTimeout(() => signal.aborted || setOverdue(true), STALE_AFTER_MS);
  const queryKey = key === 'live' ? ['live', 'getStatus'] : [key];
  // `refresh` ends the wait by starting the requests anew, which is no answer.
  do await queries.refetchQueries({ queryKey: [key], type: 'active' }, { cancelRefetch: false });
  while (!signal.aborted && queries.isFetching({ queryKey, type: 'active' }) > 0);
  clearTimeout(timer);
  if (!signal.aborted) setOverdue(false);
  return performance.now() - start;
}

async function keepRenewing(signal: AbortSignal): Promise<void> {
  for (let beforeMs = 0; !signal.aborted;) {
    const tookMs = await renew('live', signal);
    // The quicker of two rounds, so that one hang does not slow the recovery from it.
    let leftMs = Math.min(LONGEST_PAUSE_MS, Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * Math.min(tookMs, beforeMs)));
    beforeMs = tookMs;
    for (; leftMs > CHECK_EVERY_MS; leftMs -= CHECK_EVERY_MS) {
      await sleep(CHECK_EVERY_MS);
      await renew('whoami', signal);
      if (queries.getQueryState(['whoami'])?.error) leftMs = 0;
    }
    await sleep(leftMs);
  }
}

/** A new `page` starts a round at once, so that the header is as new as what stands under it. */
export function useRenewal(page: string): void {
  useEffect(() => {
    const leaving = new AbortController();
    void keepRenewing(leaving.signal);
    return () => leaving.abort();
  }, [page]);
}

export type Connection = 'Connecting' | 'Live' | 'Stale' | 'Not connected';

export function useConnection(): Connection {
  const [{ data, errorUpdatedAt, dataUpdatedAt }, late] = [useStatus(), useSyncExternalStore(subscribe, () => overdue)];
  if (errorUpdatedAt > dataUpdatedAt) return 'Not connected';
  if (late) return 'Stale';
  return data ? 'Live' : 'Connecting';
}
