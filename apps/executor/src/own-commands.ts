import type { KafkaBus } from '#bus';
import { digestOf } from '#contracts';
import type { Clusters } from '#kube';
import { type Host, WakeSignal, repeat, retryForever } from '#runtime';
import { type Database, numberClusters } from '#store';

/** A restored or emptied database may give the clusters other numbers. */
const CHECK_EVERY_MS = 15_000;
const WHAT = "find the partitions of this executor's clusters";

const namesOf = ({ all }: Clusters): string[] => all.map(({ name }) => name).sort();

/** Replicas for the same clusters share a consumer group. Another executor may have some of them too, so it needs its own. */
export const groupFor = (names: readonly string[]): string => `gleaner-executor-${digestOf(names).slice(0, 12)}`;

/** Keeps the bus on the commands of these clusters, as they come and go. It resolves once the bus knows the first. */
export async function followOwnCommands(
  bus: KafkaBus,
  clusters: Clusters,
  database: Database,
  host: Host,
): Promise<void> {
  const [changed, stopping] = [new WakeSignal(), new AbortController()];
  const signal = AbortSignal.any([host.signal, stopping.signal]);
  async function choose(): Promise<void> {
    const names = namesOf(clusters);
    bus.strategy.readCommandsOf((await numberClusters(database, names)).values());
    bus.regroup(groupFor(names));
  }
  await retryForever(WHAT, host.log, signal, choose);
  clusters.follow(() => changed.wake(), signal);
  void repeat(WHAT, host.log, signal, choose, () => changed.wait(CHECK_EVERY_MS, signal));
  host.defer(() => stopping.abort());
}
