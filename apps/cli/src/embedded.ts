import { randomBytes } from 'node:crypto';
import { type AccessSettings, openAccess } from '#api';
import { InProcessBus } from '#bus';
import { type BackupSettings, lifeOf } from '#execution';
import { type ClusterFlags, type Clusters, followClusters } from '#kube';
import { EnabledChannels, type NotifyingSettings } from '#notifying';
import { Retention, type RetentionSettings } from '#planning';
import { FileFeed, type PolicyChoice, type PolicyFeed } from '#policy';
import { type Host, keysOf, retryForever } from '#runtime';
import { type ListenSettings, type Service, addressOf, checkAddress, serve } from '#service';
import { type DatabaseSettings, keepUp } from '#store';
import { DataFolder } from './data-folder.js';
import { EmbeddedModule } from './embedded.module.js';
import { cipherFor } from './folder-cipher.js';
import { openFolderDatabase } from './folder-database.js';

export interface RunSettings
  extends
    ClusterFlags,
    PolicyChoice,
    BackupSettings,
    RetentionSettings,
    AccessSettings,
    NotifyingSettings,
    ListenSettings,
    Partial<DatabaseSettings> {
  readonly dataDir?: string;
}

/** Fails unless some cluster answers. The others are only blind until they do. */
async function reachAny(clusters: Clusters): Promise<void> {
  await Promise.any(clusters.all.map((cluster) => cluster.fingerprint())).catch((all: AggregateError) =>
    Promise.reject(all.errors[0] as Error),
  );
}

/** Starts the watcher, the planner and the executor in one process. Settings are checked before the data folder is written to. */
export async function startEmbedded(
  settings: RunSettings,
  host: Host,
  own: { feed?: PolicyFeed; actor?: string } = {},
): Promise<Service> {
  const { log } = host;
  const address = addressOf(settings, host);
  const token = settings.token ?? randomBytes(24).toString('hex');
  const access = await openAccess({ ...settings, token }, log, host.signal, own.actor);
  const notifications = await EnabledChannels.open(settings);
  const [keys, backupLife] = [keysOf(settings), lifeOf(settings)];
  // `scan --apply` has no flags for retention, and may borrow the folder of a `run` that has.
  const retention = new Retention(own.feed ? { keepEvents: 'forever' } : settings);
  const feed = own.feed ?? (await FileFeed.open(settings, log));
  const clusters = await followClusters(settings, log, host.signal);
  host.defer(() => clusters.close());
  await reachAny(clusters);

  const folder = new DataFolder(settings.dataDir);
  host.defer(await folder.lock());
  await checkAddress(address);
  const cipher = await cipherFor(folder, keys);
  const { database, watermark } = await openFolderDatabase(folder, log, settings);
  host.defer(() => database.close());
  if (database.folder) void keepUp(database, log, host.signal);
  const root = EmbeddedModule.forRoot(host.name, {
    log,
    database,
    clusters,
    bus: new InProcessBus(log),
    feed,
    retention,
    watermark,
    cipher,
    backupLife,
    access,
    notifications,
  });
  const service = await serve(root, log, address);
  host.defer(() => folder.announce(undefined));
  const announce = (): Promise<void> =>
    folder.announce({ url: service.url, token, pid: process.pid, certificate: address.certificate?.pair.cert });
  await announce();
  address.certificate?.on(
    'renewed',
    () => void retryForever('announce the new certificate', log, host.signal, announce).catch(() => undefined),
  );
  log.info({ clusters: clusters.all.map(({ name }) => name), dataDir: folder.path }, 'running in one process');
  return service;
}
