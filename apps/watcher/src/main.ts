import { randomUUID } from 'node:crypto';
import { KafkaBus } from '#bus';
import { type ClusterFlags, Clusters, loadClusters } from '#kube';
import { type Host, type Service, checkAddress, parseAddress, serve } from '#service';
import { WatchingModule } from '#watching';

export interface WatcherSettings extends ClusterFlags {
  readonly brokers: readonly string[];
  readonly listen: string;
}

export async function startWatcher(settings: WatcherSettings, host: Host): Promise<Service> {
  const { log } = host;
  const address = parseAddress(settings.listen);
  // Every watcher needs every control message, so each has a group of its own, which leaves nothing behind.
  const group = { id: `gleaner-watcher-${randomUUID()}`, commit: false };
  const bus = new KafkaBus({ brokers: [...settings.brokers], clientId: 'gleaner-watcher', log, group });
  const clusters = await loadClusters(settings);
  host.defer(() => clusters.close());
  await checkAddress(address);
  return serve({ log, modules: [WatchingModule], parts: [[Clusters, clusters]] }, bus, address);
}
