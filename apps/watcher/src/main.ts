import { randomUUID } from 'node:crypto';
import { KafkaBus, type KafkaSettings, kafkaAccess } from '#bus';
import { type ClusterFlags, Clusters, followClusters } from '#kube';
import { type Host, type Service, checkAddress, parseAddress, serve } from '#service';
import { WatchingModule } from '#watching';

export interface WatcherSettings extends ClusterFlags, KafkaSettings {
  readonly listen: string;
}

export async function startWatcher(settings: WatcherSettings, host: Host): Promise<Service> {
  const { log, signal } = host;
  const address = parseAddress(settings.listen);
  const clusters = await followClusters(settings, log, signal);
  host.defer(() => clusters.close());
  await checkAddress(address);
  // Every watcher needs every control message, so each has a group of its own, which leaves nothing behind.
  const group = { id: `gleaner-watcher-${randomUUID()}`, commit: false };
  const bus = new KafkaBus({ ...(await kafkaAccess(settings, 'gleaner-watcher', log)), group });
  return serve({ log, modules: [WatchingModule], parts: [[Clusters, clusters]] }, bus, address);
}
