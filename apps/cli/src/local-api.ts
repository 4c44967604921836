import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { Access, ApiModule } from '#api';
import { UserError } from '#contracts';
import { type ExecutorContext, Ledger, restoreObjects, settleAbandoned, unstickObject } from '#execution';
import { type ClusterFlags, loadClusters } from '#kube';
import { createLog, keysOf, secrets } from '#runtime';
import { RuntimeModule, createApplication } from '#service';
import { type Database, DatabaseModule, takeOutgoingUnsticks } from '#store';
import type { Local, Transport } from './transport.js';
import type { DataFolder } from './data-folder.js';
import { cipherFor } from './folder-cipher.js';
import { openFolderDatabase } from './folder-database.js';
import { localActor } from './local-actor.js';

/** The audit trail names clusters after their contexts, so without flags every context is loaded. None is contacted unless needed. */
async function contextOf(folder: DataFolder, database: Database, flags: ClusterFlags): Promise<ExecutorContext> {
  const clusters = await loadClusters({
    ...flags,
    allContexts: flags.allContexts ?? (flags.context ?? flags.clusterName) === undefined,
  });
  const [cipher, ledger] = [await cipherFor(folder, keysOf(secrets())), new Ledger(database)];
  return { clusters, database, cipher, ledger, elapsedMs: () => performance.now() };
}

async function restorer(context: ExecutorContext): ReturnType<Local['restorer']> {
  // If a crash left a deletion without its outcome, record that first, so that it can be restored too.
  for (const { name } of context.clusters.all) await settleAbandoned(context, name, { alone: true });
  return async ({ id, items }) => {
    for (const cluster of new Set(items.map((item) => item.cluster))) await restoreObjects(context, cluster, id);
  };
}

const unsticker = (context: ExecutorContext) => async (): Promise<void> => {
  for (const { cluster, unstick } of await context.database.transaction(takeOutgoingUnsticks))
    await unstickObject(context, cluster, unstick);
};

/** Serves the API from a data folder in which nothing runs, without a port. It takes over the folder's lock. */
export async function openLocalApi(folder: DataFolder, unlock: () => Promise<void>): Promise<Transport> {
  try {
    if (!existsSync(folder.at('database')))
      throw new UserError(
        `${folder.path} holds no database; start \`gleaner run\`, or give --data-dir or GLEANER_SERVER`,
      );
    const log = createLog('error');
    const [{ database }, token] = [await openFolderDatabase(folder, log), randomUUID()];
    const imports = [
      RuntimeModule.forRoot(log),
      DatabaseModule.forRoot(database),
      ApiModule.forRoot(new Access(token, localActor())),
    ];
    const app = await createApplication({ module: class LocalApiModule {}, imports }, log);
    await app.init();
    return {
      local: {
        restorer: (flags) => contextOf(folder, database, flags).then(restorer),
        unsticker: (flags) => contextOf(folder, database, flags).then(unsticker),
      },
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
