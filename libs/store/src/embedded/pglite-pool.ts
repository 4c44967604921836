import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import pLimit from 'p-limit';

interface Result {
  rows: unknown[];
  rowCount: number;
}
type Connected = (error: null, client: EventEmitter, release: () => void) => void;

/** What TypeORM needs of `pg`, over PGlite's one connection. Each caller has it alone until it is released. */
export function pgliteDriver(db: PGlite): { Pool: new () => EventEmitter } {
  const inTurn = pLimit(1);

  class Client extends EventEmitter {
    async query(text: string, parameters?: unknown[]): Promise<Result> {
      const result = parameters?.length ? await db.query(text, parameters) : (await db.exec(text)).at(-1);
      return { rows: result?.rows ?? [], rowCount: result?.affectedRows ?? 0 };
    }
  }

  class Pool extends EventEmitter {
    connect(connected: Connected): void {
      void inTurn(async () => {
        // PGlite never yields by itself, which would starve the watches and the HTTP server.
        await setImmediate();
        await new Promise<void>((release) => connected(null, new Client(), release));
      });
    }

    end(ended: (error?: unknown) => void): void {
      inTurn(() => db.close()).then(() => ended(), ended);
    }
  }

  return { Pool };
}
