import { withRecording } from '#store';

/** Replays events that a test holds. `cacheBytes` is the store's. */
export const replay = (events, { range, cacheBytes, ...options }) =>
  withRecording([{ ...range, items: events }], (recording) => recording.replay(options), { cacheBytes });
