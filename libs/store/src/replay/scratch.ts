// SQLite, since a replay makes some twenty small look-ups for an event, each before the next, and runs where there is
// no Postgres too.
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Database, JSValue, Statement } from 'node-sqlite3-wasm';
import { UserError, messageOf } from '#contracts';
import { readDiskSpace } from '#runtime';

const PAGE_BYTES = 4096;
const CACHE_KIB = 16_384;

/** Nothing is ever committed or synced: a page reaches the file only when the cache is full. */
const SETTINGS = `pragma page_size = ${PAGE_BYTES}; pragma cache_size = -${CACHE_KIB};
  pragma journal_mode = off; pragma synchronous = off; pragma locking_mode = exclusive;`;

// Node encodes text several times faster than the library does.
export const encoded = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
export const decoded = <Value>({ buffer, byteOffset, length }: Uint8Array): Value =>
  JSON.parse(Buffer.from(buffer, byteOffset, length).toString()) as Value;

/** A database in a temporary file, which only this process can read, and which ends with it. */
export class Scratch {
  private readonly statements = new Map<string, Statement>();

  private constructor(
    private readonly database: Database,
    private readonly remove: () => void,
    private readonly lackOfRoom: string,
  ) {}

  /** As many as are open `atOnce` leave half of the disk's free space to others, such as Gleaner's own database. */
  static async open(mostBytes = Infinity, atOnce = 1): Promise<Scratch> {
    // Required, so that it stays out of the bundle and finds its WebAssembly beside it.
    const sqlite = createRequire(import.meta.url)('node-sqlite3-wasm') as { Database: typeof Database };
    const folder = temporaryFolder();
    const remove = (): void => rmSync(folder, { recursive: true, force: true });
    const room = Math.min(mostBytes, (await readDiskSpace(folder)).freeBytes / 2 / atOnce);
    const database = new sqlite.Database(join(folder, 'replay'));
    database.exec(`${SETTINGS} pragma max_page_count = ${Math.ceil(room / PAGE_BYTES)}; begin exclusive`);
    // So that even a killed process leaves nothing behind. Windows cannot remove the folder of an open file.
    if (process.platform !== 'win32') remove();
    const fix =
      room < mostBytes
        ? 'its share of the free space there; narrow its range, or name another folder with TMPDIR'
        : 'the most that the server gives to one; give a later `since`, or use `gleaner replay`, which computes on your machine';
    const needs = `the replay needs more than ${Math.floor(room / 2 ** 20)} MiB in ${tmpdir()}`;
    return new Scratch(database, remove, `${needs}, which is ${fix}`);
  }

  exec(text: string): void {
    this.database.exec(text);
  }

  /** Returns how many rows it changed. */
  run(text: string, ...values: JSValue[]): number {
    return this.prepared(text).run(values).changes;
  }

  rows<Row>(text: string, ...values: JSValue[]): Row[] {
    return this.prepared(text).all(values) as Row[];
  }

  /** Its tables must not change meanwhile. */
  each<Row>(text: string): Iterable<Row> {
    return this.prepared(text).iterate() as Iterable<Row>;
  }

  /** For a statement whose one value is a `json_group_array`, which is quicker to read than as many rows. */
  list<Item>(text: string, ...values: JSValue[]): Item[] {
    return JSON.parse(Object.values(this.rows<Record<string, string>>(text, ...values)[0] ?? {})[0] ?? '[]') as Item[];
  }

  explained(error: unknown): unknown {
    if (messageOf(error) === 'database or disk is full') return new UserError(this.lackOfRoom);
    return messageOf(error) === 'disk I/O error' ? cannotWrite(error) : error;
  }

  close(): void {
    for (const statement of this.statements.values())
      try {
        statement.finalize();
      } catch {
        // It repeats the statement's last error, which has been thrown already.
      }
    this.database.close();
    this.remove();
  }

  private prepared(text: string): Statement {
    let statement = this.statements.get(text);
    if (!statement) this.statements.set(text, (statement = this.database.prepare(text)));
    return statement;
  }
}

export const cannotWrite = (error: unknown): UserError =>
  new UserError(
    `a replay cannot keep its temporary files in ${tmpdir()} (${messageOf(error)}); make room there, or name another folder with TMPDIR`,
  );

export function temporaryFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'gleaner-replay-'));
  } catch (error) {
    throw cannotWrite(error);
  }
}
