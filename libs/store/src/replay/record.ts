import type { LogPage, LoggedEvent } from '#contracts';
import { type Pace, Recording, UNPACED, type Workspace } from '#forensics';
import { ScratchAgenda } from './agenda.js';
import { ScratchFacts } from './facts.js';
import { ScratchJudgements } from './judgements.js';
import { Scratch, decoded, encoded } from './scratch.js';

export interface RecordingLimits {
  readonly pace?: Pace;
  /** The size of the temporary file. */
  readonly mostBytes?: number;
  /** How many replays may share the disk. */
  readonly atOnce?: number;
  /** How much of the objects stays in memory too, as JSON. */
  readonly cacheBytes?: number;
}

function workspaceIn(scratch: Scratch, pace: Pace, cacheBytes: number): Workspace {
  scratch.exec('create table events (at, event); create index events_in_order on events (at)');
  return {
    add: ({ event, at }) => void scratch.run('insert into events values (?, ?)', at, encoded(event)),
    *events() {
      const rows = scratch.each<{ at: number; event: Uint8Array }>('select at, event from events order by at, rowid');
      for (const { at, event } of rows) yield { at, event: decoded<LoggedEvent>(event) };
    },
    begin() {
      const facts = new ScratchFacts(scratch, pace, cacheBytes);
      return {
        facts,
        judgements: new ScratchJudgements(scratch, facts, pace),
        agenda: new ScratchAgenda(scratch, facts),
      };
    },
  };
}

/** Reads the pages of one range into a temporary file, which lasts for as long as `use` takes. There must be a page. */
export async function withRecording<Result>(
  pages: AsyncIterable<LogPage> | Iterable<LogPage>,
  use: (recording: Recording) => Promise<Result>,
  { pace = UNPACED, mostBytes, atOnce, cacheBytes = 2 ** 23 }: RecordingLimits = {},
): Promise<Result> {
  const scratch = await Scratch.open(mostBytes, atOnce);
  try {
    let recording: Recording | undefined;
    for await (const { items, next, ...range } of pages) {
      recording ??= new Recording(range, workspaceIn(scratch, pace, cacheBytes), pace);
      for (const event of items) {
        recording.add(event);
        if (pace.isTurnUp) await pace.giveWay();
      }
    }
    return await use(recording!);
  } catch (error) {
    throw scratch.explained(error);
  } finally {
    scratch.close();
  }
}
