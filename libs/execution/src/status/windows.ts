import { Injectable } from '@nestjs/common';
import { type KubeObject, canonicalJson, windowStatus } from '#contracts';
import { type Cluster, Clusters } from '#kube';
import { uidOf } from '#ownership';
import { WINDOW_RESOURCE, windowStatusOf } from '#policy';
import { Log, sleep } from '#runtime';
import { Database, readPolicyCluster, readWindowCluster, readWindowReading, readWindowStates } from '#store';
import { StatusLoop, WRITE_GAP_MS } from './loop.js';

const POLL_MS = 2000;

/** Writes the status of the DeletionWindow objects, if this executor has their cluster. */
@Injectable()
export class WindowStatusWriter extends StatusLoop {
  private writtenFor?: number;

  constructor(
    private readonly clusters: Clusters,
    private readonly database: Database,
    log: Log,
  ) {
    super("the windows'", POLL_MS, log);
  }

  /** As for policies, the objects are read before the database, and their versions are preconditions. */
  async write(cluster: Cluster): Promise<void> {
    const { signal } = this;
    const objects = new Map<string, KubeObject>();
    for await (const { items } of cluster.list(WINDOW_RESOURCE, { metadataOnly: false, signal }))
      for (const item of items) objects.set(uidOf(item), item);
    const { reading, states, now } = await this.database.snapshot(async (sql) => ({
      reading: await readWindowReading(sql),
      states: await readWindowStates(sql),
      now: await sql.timestamp(),
    }));
    for (const { name, uid, generation } of reading?.objects ?? []) {
      const [object, state] = [
        objects.get(uid),
        states.find((each) => each.source === 'cluster' && each.name === name),
      ];
      if (!object || !state || signal.aborted) continue;
      const present = windowStatus.safeParse(object.status).data;
      const status = windowStatusOf(state, generation, present, now);
      if (canonicalJson(status) === canonicalJson(present)) continue;
      const patch = {
        metadata: { resourceVersion: object.metadata.resourceVersion },
        status: { ...status, opensAt: status.opensAt ?? null, closesAt: status.closesAt ?? null },
      };
      await cluster.patch(WINDOW_RESOURCE, undefined, name, patch, 'status');
      await sleep(WRITE_GAP_MS, signal);
    }
  }

  /** The planner settles the windows after each list, so a write that fails is tried again within half a minute. */
  protected async look(): Promise<'Elsewhere' | undefined> {
    // Windows come from the policies' cluster.
    if (!this.clusters.get((await this.database.routine.read(readPolicyCluster))?.cluster ?? '')) return 'Elsewhere';
    const source = await this.database.routine.read(readWindowCluster);
    const cluster = source && this.clusters.get(source.cluster);
    if (!cluster || source.settledAt.getTime() === this.writtenFor) return;
    this.writtenFor = source.settledAt.getTime();
    await this.attempt(this.write(cluster));
  }
}
