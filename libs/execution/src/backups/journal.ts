// A data folder of format 1 has a journal of intents and backups, since its database did not sync.
import { createReadStream, existsSync } from 'node:fs';
import { readdir, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { UserError, groupBy } from '#contracts';
import { syncFolder } from '#runtime';
import { type Database, type JournalPosition, readJournalPosition, writeJournalPosition } from '#store';
import { type Intended, storeIntents } from '../deleting/ledger.js';

const FORMAT = 1;
const SEGMENT = /^\d{8}-\d{4}-\d\d-\d\d\.ndjson$/;
const NEWLINE = 0x0a;
const PER_TRANSACTION = { entries: 500, bytes: 16 * 2 ** 20 };

/** Each line with the byte after it. Unlike `readline`, this reads no line ahead: one can hold a whole Namespace. */
async function* linesOf(file: string, start: number): AsyncGenerator<{ line: Buffer; end: number }> {
  let [parts, end]: [Buffer[], number] = [[], start];
  const take = (): { line: Buffer; end: number } => {
    const line = Buffer.concat(parts);
    parts = [];
    return { line, end: (end += line.length) };
  };
  for await (let chunk of createReadStream(file, { start, highWaterMark: 2 ** 20 }) as AsyncIterable<Buffer>) {
    for (let at; (at = chunk.indexOf(NEWLINE)) >= 0; chunk = chunk.subarray(at + 1)) {
      parts.push(chunk.subarray(0, at + 1));
      yield take();
    }
    if (chunk.length > 0) parts.push(chunk);
  }
  if (parts.length > 0) yield take();
}

function parse(line: Buffer, file: string): Intended | undefined {
  let entry: (Intended & { format?: number }) | null;
  try {
    entry = JSON.parse(line.toString()) as typeof entry;
  } catch (error) {
    // Any other failure, such as a lack of memory, must not pass for a torn line.
    if ((error as Error).name === 'SyntaxError') return undefined;
    throw error;
  }
  if ((entry?.format ?? 0) > FORMAT) throw new UserError(`${file} was written by a newer Gleaner; upgrade this one`);
  return entry?.format === FORMAT ? entry : undefined;
}

const store = (database: Database, entries: readonly Intended[], position: JournalPosition): Promise<void> =>
  database.transaction(async (sql) => {
    await writeJournalPosition(sql, position);
    const last = [...new Map(entries.map((each) => [JSON.stringify(each.intent.entry.object), each])).values()];
    for (const ofCluster of groupBy(last, ({ intent }) => intent.entry.object.cluster).values())
      await storeIntents(sql, ofCluster);
  });

/** No segment was written to after a failed write, so only its end can be torn. That deletion was never sent. */
async function importSegment(database: Database, file: string, start: number): Promise<number> {
  const batch: Intended[] = [];
  let [stored, read, count, isTorn] = [start, start, 0, false];
  const flush = async (): Promise<void> => {
    [stored, count] = [read, count + batch.length];
    await store(database, batch.splice(0), { segment: path.basename(file), bytes: read });
  };
  for await (const { line, end } of linesOf(file, start)) {
    const entry = parse(line, file);
    if (entry && isTorn)
      throw new UserError(
        `${file} is damaged at byte ${read}; restore it from a copy, or move it aside to go on without its backups`,
      );
    isTorn = !entry;
    if (!entry) continue;
    read = end;
    if (batch.push(entry) >= PER_TRANSACTION.entries || read - stored >= PER_TRANSACTION.bytes) await flush();
  }
  if (batch.length > 0) await flush();
  return count;
}

/**
 * Stores what the journal has and the database lacks, and returns how many intents that was. Only then does it remove
 * the journal, where nothing would expire the backups. An import that is cut short goes on from where it was.
 */
export async function importJournal(database: Database, folder: string): Promise<number> {
  if (!existsSync(folder)) return 0;
  const names = await readdir(folder);
  const segments = names.filter((name) => SEGMENT.test(name)).sort();
  const held = await database.read(readJournalPosition);
  let count = 0;
  for (const segment of segments.filter((name) => name >= (held?.segment ?? '')))
    count += await importSegment(database, path.join(folder, segment), segment === held?.segment ? held.bytes : 0);
  for (const segment of segments) await rm(path.join(folder, segment));
  await syncFolder(folder);
  if (segments.length === names.length) await rmdir(folder);
  return count;
}
