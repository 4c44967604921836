import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import pLimit from 'p-limit';
import type { Outcome, Statement } from '../routine.js';
import { Statements } from './statements.js';

type Connected = (error: null, client: EventEmitter, release: () => void) => void;

/** What TypeORM needs of `pg`, over PGlite's one connection. Each caller has it alone until it is released. */
export function pgliteDriver(db: PGlite): { Pool: new () => EventEmitter } {
  const inTurn = pLimit(1);
  const statements = new Statements(db);
  const client = Object.assign(new EventEmitter(), {
    query: (given: string | Statement, values?: unknown[]): Promise<Outcome> =>
      statements.run(typeof given === 'string' ? { text: given, values } : given),
  });

  class Pool extends EventEmitter {
    connect(connected: Connected): void {
      void inTurn(async () => {
        // PGlite never yields by itself, which would starve the watches and the HTTP server.
        await setImmediate();
        await new Promise<void>((release) => connected(null, client, release));
      });
    }

    end(ended: (error?: unknown) => void): void {
      inTurn(() => db.close()).then(() => ended(), ended);
    }
  }

  return { Pool };
}
