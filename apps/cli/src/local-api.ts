import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { Access, ApiModule } from '#api';
import { UserError } from '#contracts';
import { createLog } from '#runtime';
import { createApplication } from '#service';
import { Database, openEmbedded } from '#store';
import type { Transport } from './client.js';
import type { DataFolder } from './data-folder.js';

/** Serves the API from a data folder in which nothing runs, without a port. It takes over the folder's lock. */
export async function openLocalApi(folder: DataFolder, unlock: () => Promise<void>): Promise<Transport> {
  try {
    if (!existsSync(folder.at('database')))
      throw new UserError(
        `${folder.path} holds no database; start \`gleaner run\`, or give --data-dir or GLEANER_SERVER`,
      );
    const [database, token] = [await openEmbedded(folder.at('database')), randomUUID()];
    const app = await createApplication({
      log: createLog('error'),
      modules: [ApiModule],
      parts: [
        [Database, database],
        [Access, new Access(token)],
      ],
    });
    await app.init();
    return {
      live: false,
      async send(method, url, payload) {
        const reply = await app.inject({ method, url, payload, headers: { authorization: `Bearer ${token}` } });
        return { status: reply.statusCode, text: reply.body };
      },
      async close() {
        await app.close();
        await database.close();
        await unlock();
      },
    };
  } catch (error) {
    await unlock();
    throw error;
  }
}
