// PGlite as a server: it takes the bytes of Postgres's protocol, and returns those of its answer.
import { PGlite } from '@electric-sql/pglite';
import { readSeed } from './seed.js';
import { SyncedFS } from './synced-fs.js';

export interface Engine {
  /** The answers come in the order of the requests. */
  ask(request: Uint8Array): Promise<Uint8Array>;
  close(): Promise<void>;
}

export interface Folder {
  readonly path: string;
  /** Called when Postgres cannot go on. It must not return, since PGlite would carry on as if nothing had happened. */
  readonly crash: (cause: string) => never;
}

const SETTINGS = [
  // All of it is resident from the start. The system's page cache holds the rest.
  'shared_buffers=32MB',
  'max_wal_size=64MB',
  'min_wal_size=32MB',
  // These serve replicas and other sessions, and it has neither.
  'wal_level=minimal',
  'max_wal_senders=0',
  'track_activities=off',
];

const ON_DISK = [
  'fsync=on',
  // The default is fdatasync, which does nothing in PGlite.
  'wal_sync_method=fsync',
  // PGlite's fallocate reserves nothing, so a full disk would fail a later checkpoint instead of the statement.
  'file_extend_method=write_zeros',
];

/** The log's further lines of a message are indented, so a user's text cannot pass for this. */
const LAST_WORDS = /^(?:[\d-]+ [\d:.]+ \S+ \[\d+\] )?((?:PANIC|FATAL): .*|Aborted\(.*)/;

/** Without a folder it lives in memory. */
export async function startEngine(folder?: Folder): Promise<Engine> {
  const settings = [...SETTINGS, ...(folder ? ON_DISK : ['wal_init_zero=off'])];
  const db = await PGlite.create({
    startParams: [...PGlite.defaultStartParams, ...settings.flatMap((setting) => ['-c', setting])],
    ...(!folder && { loadDataDir: readSeed() }),
    ...(folder && {
      fs: new SyncedFS(folder.path),
      onStderr(line: string) {
        const cause = LAST_WORDS.exec(line)?.[1];
        return cause !== undefined && folder.crash(cause.replace(/ +/g, ' '));
      },
    }),
  });
  return {
    async ask(request) {
      const parts: Uint8Array[] = [];
      // Each part is a view of memory that Postgres goes on to use.
      await db.execProtocolRawStream(request, { syncToFs: false, onRawData: (part) => parts.push(part.slice()) });
      return parts.length === 1 && parts[0] ? parts[0] : new Uint8Array(Buffer.concat(parts));
    },
    close: () => db.close(),
  };
}
