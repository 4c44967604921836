import { REQUEST_LIMITS, type ReplayRequest, type Replayed } from '#contracts';
import type { ReplayOptions } from '#forensics';
import { compilePolicy, compileWindow } from '#policy';
import { type Database, logPages, withRecording } from '#store';

/** The chart's volume for /tmp has room for as many files of this size as there can be replays. */
const MOST_BYTES = 2 ** 31;
/** The answer is in the server's memory, at some kilobytes for each object. */
const MOST_LISTED = 100_000;

type Replay = (whatIf: Pick<ReplayOptions, 'policies' | 'windows'>) => Promise<Replayed>;

/** Reads a range of the event log once, for as many replays as `use` makes of it, one after the other. */
export function replayLog<Result>(
  database: Database,
  { since, until }: Pick<ReplayRequest, 'since' | 'until'>,
  use: (replay: Replay) => Promise<Result>,
): Promise<Result> {
  const options = { compile: compilePolicy, compileWindow, mostListed: MOST_LISTED };
  return withRecording(
    logPages(database, { since, until }),
    (recording) => use((whatIf) => recording.replay({ ...options, ...whatIf })),
    { pace: database, mostBytes: MOST_BYTES, atOnce: REQUEST_LIMITS.replays.most },
  );
}
