import { randomUUID } from 'node:crypto';
import { KafkaBus, type KafkaSettings, kafkaAccess } from '#bus';
import { type ClusterFlags, Clusters, followClusters } from '#kube';
import { keepHeapSmall, sleep } from '#runtime';
import { type Host, type ListenSettings, type Service, addressOf, checkAddress, serve } from '#service';
import { Watcher, WatchingModule } from '#watching';

/** Kafka may be away. The planner then notices the silence by itself. */
const LONGEST_FAREWELL_MS = 2000;

export interface WatcherSettings extends ClusterFlags, KafkaSettings, ListenSettings {}

export async function startWatcher(settings: WatcherSettings, host: Host): Promise<Service> {
  keepHeapSmall();
  const { log, signal } = host;
  const address = addressOf(settings, host);
  const clusters = await followClusters(settings, log, signal);
  host.defer(() => clusters.close());
  await checkAddress(address);
  // Every watcher needs every control message, so each has a group of its own, which leaves nothing behind.
  const group = { id: `gleaner-watcher-${randomUUID()}`, commit: false };
  const bus = new KafkaBus({ ...(await kafkaAccess(settings, 'gleaner-watcher', log, signal)), group });
  const service = await serve({ log, modules: [WatchingModule], parts: [[Clusters, clusters]] }, bus, address);
  async function close(): Promise<void> {
    const farewell = service.get(Watcher).leave();
    await Promise.race([farewell.catch(() => undefined), sleep(LONGEST_FAREWELL_MS)]);
    await service.close();
  }
  return { ...service, close };
}
