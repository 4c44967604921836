import { KafkaBus, type KafkaSettings, kafkaAccess } from '#bus';
import { UsageError } from '#contracts';
import { type BackupSettings, lifeOf } from '#execution';
import { type ClusterFlags, type Clusters, followClusters } from '#kube';
import { EnabledChannels, type NotifyingSettings } from '#notifying';
import { BackupCipher, type Host, keepHeapSmall, keysOf } from '#runtime';
import { type ListenSettings, type Service, addressOf, checkAddress, serve } from '#service';
import { type DatabaseSettings, awaitDatabase } from '#store';
import { ExecutorAppModule } from './app.module.js';
import { followOwnCommands, groupFor } from './own-commands.js';

export interface ExecutorSettings
  extends ClusterFlags, BackupSettings, KafkaSettings, DatabaseSettings, NotifyingSettings, ListenSettings {}

/** Nothing holds a connection while it waits for a cluster, so a few serve many. */
const connectionsFor = ({ all }: Clusters): number => Math.min(6, 2 + Math.floor(all.length / 10));

/** Opens one resource after another, so that a wrong setting is reported before the wait for Postgres. */
export async function bootstrap(settings: ExecutorSettings, host: Host): Promise<Service> {
  keepHeapSmall();
  const { log, signal } = host;
  const address = addressOf(settings, host);
  const clusters = await followClusters(settings, log, signal);
  host.defer(() => clusters.close());
  const [{ present, earlier }, backupLife] = [keysOf(settings), lifeOf(settings)];
  if (!present)
    throw new UsageError(
      'the executor needs a key for its backups; set GLEANER_BACKUP_KEY to the output of: openssl rand -base64 32',
    );
  const cipher = new BackupCipher(present, earlier);
  const notifications = await EnabledChannels.open(settings);
  await checkAddress(address);
  const group = { id: groupFor([]), commit: true };
  const bus = new KafkaBus({ ...(await kafkaAccess(settings, 'gleaner-executor', log, signal)), group });
  const database = await awaitDatabase({ ...settings, connections: connectionsFor(clusters) }, log, signal);
  host.defer(() => database.close());
  await followOwnCommands(bus, clusters, database, host);
  const root = ExecutorAppModule.forRoot({ log, database, clusters, bus, cipher, backupLife, notifications });
  return serve(root, log, address);
}
