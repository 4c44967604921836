import { QueryClient, type UseQueryResult, keepPreviousData, useQuery } from '@tanstack/react-query';
import { type Role, type Status, type Whoami, roleAllows } from '#contracts';
import type { Parameters } from '../links.js';
import { ask } from './client.js';

const LEAST_PAUSE_MS = 1500;
const LONGEST_PAUSE_MS = 30_000;
/** A question is asked again only after this many times as long as it took, so that open tabs cannot crowd out the planner. */
const PAUSE_FACTOR = 10;

// `always`: a Gleaner on loopback is in reach while the browser believes itself offline.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

const tookMs = new Map<string, number>();

interface Options {
  /** Show the last answer until the one for new parameters has come. */
  readonly smooth?: boolean;
  readonly enabled?: boolean;
}

/** The answer to a GET, kept current while the tab is visible. */
export function useLive<Reply>(
  route: string,
  parameters: Parameters = {},
  { smooth, enabled }: Options = {},
): UseQueryResult<Reply> {
  return useQuery({
    queryKey: ['live', route, parameters],
    async queryFn({ signal }) {
      const start = performance.now();
      const reply = await ask<Reply>(route, { parameters, signal });
      tookMs.set(route, performance.now() - start);
      return reply;
    },
    enabled,
    staleTime: LEAST_PAUSE_MS,
    placeholderData: smooth ? keepPreviousData : undefined,
    refetchInterval: () =>
      Math.min(LONGEST_PAUSE_MS, Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (tookMs.get(route) ?? 0))),
  });
}

export const refresh = (): Promise<void> => queries.invalidateQueries({ queryKey: ['live'] });

export const useStatus = (): UseQueryResult<Status> => useLive<Status>('status');

export const useWhoami = (): UseQueryResult<Whoami> =>
  useQuery({ queryKey: ['whoami'], queryFn: () => ask<Whoami>('whoami'), staleTime: 30_000, refetchInterval: 30_000 });

/** Whether to offer what takes this role. The server checks again. */
export const useMay = (needed: Role): boolean => roleAllows(useWhoami().data?.role, needed);
