import { WHOLE_LIST_MS } from '#contracts';

/** The watcher's limits and intervals. Only tests and simulations change them. */
export const TUNING = {
  heartbeatMs: 5000,
  /** No heartbeat is sent once the bus has taken none of the waiting events for this long. */
  stalledMs: 10_000,
  discoveryMs: 10_000,
  /** Discovery lags a little behind a CRD, so it is read once more after this long. */
  discoveryFollowUpMs: 1000,
  /** The least time between two discoveries, however many CRDs change. */
  discoveryGapMs: 200,
  progressMs: 30_000,
  /** How long such a message waits for those of other streams, to share their request. */
  gatherMs: 1000,
  /** The longest time between two such messages of a stream that has no objects. */
  idleProgressMs: 2 * 60 * 60_000,
  /** The same reason for blindness is not published more often. */
  blindRepeatMs: 60_000,
  /** After a longer wait for the bus or for a watch, the next events would be dated too late. */
  longestHoldMs: 30_000,
  /** On average. A relist repairs what no error revealed, such as an etcd restored under a running API server. */
  relistMs: 30 * 60_000,
  /** At most. A whole list repairs what no digest revealed, and gives a replay from Kafka a place to start. */
  wholeListMs: WHOLE_LIST_MS,
  /** The least time between the starts of two watches of a stream. */
  watchGapMs: 1000,
  /** A watch asks for a minute or more. If it ends sooner than this, its server may have shut down. */
  wholeWatchMs: 55_000,
  /** Where quiet connections are cut, watches ask for less, but for no less than this. */
  shortestWatchMs: 3000,
  /** After this long, watches of the usual length are tried again. */
  shortWatchesMs: 6 * 60 * 60_000,
  /** A stream is blind after this many watches in a row were cut before they delivered anything. */
  mostCuts: 5,
  /** While a stream has no watch for this long, its server could restart unnoticed. */
  unwatchedMs: 2000,
  /** A stream that has watched this long has recovered. */
  steadyMs: 5000,
  /** OwnershipPolicy objects are listed this often even if no change is seen. It replaces a list that the planner ignored. */
  policyRelistMs: 30_000,
  /** The least time between two such lists. */
  policyGapMs: 1000,
  /** A flood is this many deletions without a lull. The later ones are held back until the lull, or one of the two limits. */
  floodFrom: 100,
  floodLullMs: 300,
  floodHoldMs: 10_000,
  mostHeld: 10_000,
  /** Lists that publish their start together, and then wait for their turn. */
  startsPerCluster: 32,
  listsPerCluster: 4,
  listsPerProcess: 16,
  /** How long a list that waits for its server keeps its slot from other kinds, and from other clusters. */
  clusterPatienceMs: 10_000,
  processPatienceMs: 2000,
};
export type Tuning = typeof TUNING;
