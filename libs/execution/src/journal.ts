import { createReadStream } from 'node:fs';
import { mkdir, open, readdir, rm, truncate } from 'node:fs/promises';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { UserError, groupBy } from '#contracts';
import { syncFolder } from '#runtime';
import {
  type Backup,
  type Database,
  type Intent,
  type JournalPosition,
  readIntents,
  readJournalPosition,
  writeJournalPosition,
} from '#store';
import { storeIntents } from './ledger.js';

const FORMAT = 1;
const SEGMENT = /^\d{8}-\d{4}-\d\d-\d\d\.ndjson$/;

/** One deletion that is about to be made, with everything that it takes. */
export interface JournalEntry {
  readonly intent: Intent;
  readonly backups: readonly Backup[];
}

/**
 * Intents and backups in synced files, since PGlite never syncs. A segment is written by one process on one day and
 * never after a failed write, so only its last line can be torn; that line's deletion was never sent.
 */
export class Journal {
  private end?: JournalPosition;

  constructor(private readonly folder: string) {}

  /** One call at a time. */
  async append(entries: readonly JournalEntry[]): Promise<JournalPosition> {
    const today = new Date().toISOString().slice(0, 10);
    const known = this.end?.segment.includes(today) ? this.end : undefined;
    const { segment, bytes } = known ?? { segment: await this.nextSegment(today), bytes: 0 };
    this.end = undefined;
    const file = await open(path.join(this.folder, segment), 'a', 0o600);
    let written = 0;
    try {
      const lines = entries.map((entry) => Buffer.from(`${JSON.stringify({ format: FORMAT, ...entry })}\n`));
      const text = Buffer.concat(lines);
      await file.appendFile(text);
      await file.datasync();
      written = text.length;
    } finally {
      await file.close();
    }
    if (!known) await syncFolder(this.folder);
    return (this.end = { segment, bytes: bytes + written });
  }

  /** The entries after a position, each with the position after it. */
  async *read(from?: JournalPosition): AsyncGenerator<{ entry: JournalEntry; position: JournalPosition }> {
    for (const segment of (await this.segments()).filter((name) => name >= (from?.segment ?? ''))) {
      let bytes = segment === from?.segment ? from.bytes : 0;
      const file = path.join(this.folder, segment);
      let torn: number | undefined;
      for await (const line of createInterface({ input: createReadStream(file, { start: bytes }) })) {
        const entry = parse(line, file);
        if (entry && torn !== undefined)
          throw new UserError(
            `${file} is damaged at byte ${torn}; restore it from a copy, or move it aside to go on without its backups`,
          );
        if (!entry) torn ??= bytes;
        bytes += Buffer.byteLength(line) + 1;
        if (entry) yield { entry, position: { segment, bytes } };
      }
    }
  }

  /** Drops the segments of days that ended before the time. The last one is only emptied, so that its number is not used again. */
  async expire(before: number): Promise<void> {
    const day = new Date(before).toISOString().slice(0, 10);
    const segments = await this.segments();
    for (const segment of segments.filter((name) => name.slice(9, 19) < day)) {
      const file = path.join(this.folder, segment);
      await (segment === segments.at(-1) ? truncate(file) : rm(file));
    }
  }

  private async segments(): Promise<string[]> {
    if (await mkdir(this.folder, { recursive: true, mode: 0o700 })) await syncFolder(path.dirname(this.folder));
    return (await readdir(this.folder)).filter((name) => SEGMENT.test(name)).sort();
  }

  private async nextSegment(today: string): Promise<string> {
    const number = Number((await this.segments()).at(-1)?.slice(0, 8) ?? 0) + 1;
    return `${String(number).padStart(8, '0')}-${today}.ndjson`;
  }
}

function parse(line: string, file: string): JournalEntry | undefined {
  let entry: (JournalEntry & { format?: number }) | null;
  try {
    entry = JSON.parse(line) as typeof entry;
  } catch {
    return undefined;
  }
  if ((entry?.format ?? 0) > FORMAT) throw new UserError(`${file} was written by a newer Gleaner; upgrade this one`);
  return entry?.format === FORMAT ? entry : undefined;
}

const RECOVERED_A_WRITE = 500;

/** Brings back what the journal has and the database lost. Gives how many intents that was. */
export async function recoverJournal(database: Database, journal: Journal): Promise<number> {
  let [batch, count]: [JournalEntry[], number] = [[], 0];
  let end: JournalPosition | undefined;
  const flush = (): Promise<void> =>
    database.transaction(async (sql) => {
      if (end) await writeJournalPosition(sql, end);
      const last = [...new Map(batch.map((each) => [JSON.stringify(each.intent.entry.object), each])).values()];
      for (const [cluster, entries] of groupBy(last, ({ intent }) => intent.entry.object.cluster)) {
        const uids = entries.map(({ intent }) => intent.entry.object.uid);
        await storeIntents(sql, entries, await readIntents(sql, cluster, uids));
      }
      batch = [];
    });
  for await (const { entry, position } of journal.read(await database.read(readJournalPosition))) {
    [end, count] = [position, count + 1];
    if (batch.push(entry) >= RECOVERED_A_WRITE) await flush();
  }
  await flush();
  return count;
}
