import { KafkaBus, type KafkaSettings, kafkaAccess } from '#bus';
import { UsageError, digestOf } from '#contracts';
import { type BackupSettings, lifeOf } from '#execution';
import { type ClusterFlags, type Clusters, followClusters } from '#kube';
import { EnabledChannels, type NotifyingSettings } from '#notifying';
import { BackupCipher, type Host, keepHeapSmall, keysOf } from '#runtime';
import { type ListenSettings, type Service, addressOf, checkAddress, serve } from '#service';
import { type DatabaseSettings, awaitDatabase } from '#store';
import { ExecutorAppModule } from './app.module.js';

export interface ExecutorSettings
  extends ClusterFlags, BackupSettings, KafkaSettings, DatabaseSettings, NotifyingSettings, ListenSettings {}

/** Replicas for the same clusters share a consumer group. An executor for other clusters needs its own, to see every command. */
const groupFor = ({ all }: Clusters): string =>
  `gleaner-executor-${digestOf(all.map(({ name }) => name).sort()).slice(0, 12)}`;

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
  const group = { id: groupFor(clusters), commit: true };
  const bus = new KafkaBus({ ...(await kafkaAccess(settings, 'gleaner-executor', log, signal)), group });
  clusters.follow(() => bus.regroup(groupFor(clusters)), signal);
  const database = await awaitDatabase(settings, log, signal);
  host.defer(() => database.close());
  const root = ExecutorAppModule.forRoot({ log, database, clusters, bus, cipher, backupLife, notifications });
  return serve(root, log, address);
}
