import { QueryClient, type UseQueryResult, keepPreviousData, useQuery } from '@tanstack/react-query';
import {
  type Input,
  type Reply,
  type Role,
  type RoutesWith,
  type Status,
  type Whoami,
  roleAllows,
  scopeOfRole,
} from '#contracts';
import { coversCluster } from '#ownership';
import { call } from './client.js';
import { inRound } from './rounds.js';

// `always`: a Gleaner on loopback is in reach while the browser believes itself offline.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

interface Options {
  /** Show the last answer until the one for new parameters has come. */
  readonly smooth?: boolean;
  readonly enabled?: boolean;
}

/** The answer to a GET. `useRenewal` keeps it current while the tab is visible. */
export function useLive<Name extends RoutesWith<{ method: 'GET'; reply: unknown }>>(
  route: Name,
  input: Input<Name>,
  { smooth, enabled }: Options = {},
): UseQueryResult<Reply<Name>> {
  return useQuery({
    queryKey: ['live', route, input],
    queryFn: ({ signal }) => inRound(call(route, input, { signal })),
    enabled,
    placeholderData: smooth ? keepPreviousData : undefined,
    // An answer from an earlier visit, or one that is renewed alone, would show another moment than its neighbours.
    gcTime: 0,
    refetchOnMount: false,
    retryOnMount: false,
  });
}

export const refresh = (): Promise<void> => queries.invalidateQueries({ queryKey: ['live'] });

export const useStatus = (): UseQueryResult<Status> => useLive('getStatus', { streams: 'blind' });

export const useWhoami = (): UseQueryResult<Whoami> =>
  useQuery({ queryKey: ['whoami'], queryFn: () => call('whoami'), staleTime: 30_000, refetchInterval: 30_000 });

/** Whether to offer what takes this role. The server checks again. */
export const useMay = (needed: Role): boolean => roleAllows(useWhoami().data?.role, needed);

/** For what takes the role in all of a cluster or, without one, everywhere. */
export function useMayIn(needed: Role): (cluster?: string) => boolean {
  const scope = scopeOfRole(useWhoami().data ?? {}, needed);
  return (cluster) => !scope || (cluster !== undefined && coversCluster(scope, cluster));
}
