import { randomUUID } from 'node:crypto';
import { KafkaBus, type KafkaSettings, kafkaAccess } from '#bus';
import { type ClusterFlags, followClusters } from '#kube';
import { BackupCipher, type Host, type KeySettings, keepHeapSmall, keysOf, sleep } from '#runtime';
import { type ListenSettings, type Service, addressOf, checkAddress, serve } from '#service';
import { Watcher } from '#watching';
import { WatcherAppModule } from './app.module.js';

/** How long a shutdown waits to tell the planner. If Kafka is down, the planner notices the missing heartbeats instead. */
const LEAVE_TIMEOUT_MS = 2000;

export interface WatcherSettings extends ClusterFlags, KafkaSettings, KeySettings, ListenSettings {}

export async function bootstrap(settings: WatcherSettings, host: Host): Promise<Service> {
  keepHeapSmall();
  const { log, signal } = host;
  const address = addressOf(settings, host);
  const clusters = await followClusters(settings, log, signal);
  host.defer(() => clusters.close());
  const { present } = keysOf({ backupKey: settings.backupKey });
  const cipher = present && new BackupCipher(present);
  await checkAddress(address);
  // Every watcher needs every control message, so each has its own consumer group. It commits no offsets, so Kafka forgets it.
  const group = { id: `gleaner-watcher-${randomUUID()}`, commit: false };
  const bus = new KafkaBus({ ...(await kafkaAccess(settings, 'gleaner-watcher', log, signal)), group });
  const service = await serve(WatcherAppModule.forRoot({ log, clusters, bus, cipher }), log, address);
  // Not a Nest hook, because the bus closes while those run.
  async function close(): Promise<void> {
    const leaving = service.get(Watcher).leave();
    await Promise.race([leaving.catch(() => undefined), sleep(LEAVE_TIMEOUT_MS)]);
    await service.close();
  }
  return { ...service, close };
}
