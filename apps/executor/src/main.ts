import { KafkaBus } from '#bus';
import { UsageError, digestOf } from '#contracts';
import { BackupLife, type BackupSettings, ExecutionModule, Vault, keysOf, lifeOf } from '#execution';
import { type ClusterFlags, Clusters, loadClusters } from '#kube';
import { type Host, type Part, type Service, awaitDatabase, checkAddress, parseAddress, serve } from '#service';
import { Database } from '#store';

export interface ExecutorSettings extends ClusterFlags, BackupSettings {
  readonly brokers: readonly string[];
  readonly databaseUrl: string;
  readonly listen: string;
}

export async function startExecutor(settings: ExecutorSettings, host: Host): Promise<Service> {
  const { log } = host;
  const address = parseAddress(settings.listen);
  const clusters = await loadClusters(settings);
  host.defer(() => clusters.close());
  const [{ present, earlier }, life] = [keysOf(settings), lifeOf(settings)];
  if (!present)
    throw new UsageError(
      'the executor needs a key for its backups; set GLEANER_BACKUP_KEY to the output of: openssl rand -base64 32',
    );
  const vault = new Vault(present, earlier);
  // Replicas for the same clusters share the commands. An executor for other clusters must see them all too.
  const group = {
    id: `gleaner-executor-${digestOf(clusters.all.map(({ name }) => name).sort()).slice(0, 12)}`,
    commit: true,
  };
  const bus = new KafkaBus({ brokers: [...settings.brokers], clientId: 'gleaner-executor', log, group });
  await checkAddress(address);
  const database = await awaitDatabase(settings.databaseUrl, log, host.signal);
  host.defer(() => database.close());
  const parts: Part[] = [
    [Clusters, clusters],
    [Database, database],
    [Vault, vault],
    [BackupLife, life],
  ];
  return serve({ log, modules: [ExecutionModule], parts }, bus, address);
}
