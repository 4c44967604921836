// PGlite as a server: it takes the bytes of Postgres's protocol, and gives those of its answer.
import { PGlite } from '@electric-sql/pglite';

export interface Engine {
  /** The answers come in the order of the requests. */
  ask(request: Uint8Array): Promise<Uint8Array>;
  close(): Promise<void>;
}

const SETTINGS = [
  'max_wal_size=64MB',
  'min_wal_size=32MB',
  // These serve replicas, syncs and other sessions, and it has none of them.
  'wal_level=minimal',
  'max_wal_senders=0',
  'wal_init_zero=off',
  'track_activities=off',
];

/** Without a folder it lives in memory. */
export async function startEngine(dataDir?: string): Promise<Engine> {
  const db = await PGlite.create({
    dataDir,
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])],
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
