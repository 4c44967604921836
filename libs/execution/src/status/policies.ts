import { Injectable } from '@nestjs/common';
import { type KubeObject, canonicalJson, policyStatus } from '#contracts';
import { type Cluster, Clusters, KubeError } from '#kube';
import { uidOf } from '#ownership';
import { POLICY_RESOURCE, policyStatusOf } from '#policy';
import { Log, sleep } from '#runtime';
import { Database, readAdmissions, readPolicies, readPolicyCluster, readPolicyCounts } from '#store';
import { StatusLoop, WRITE_GAP_MS } from './loop.js';

const POLL_MS = 1000;
/** The counts change all the time, so they are written only this often, unless an object has changed. */
const COUNT_EVERY_MS = 15_000;

/** Writes the status of the OwnershipPolicy objects, if this executor has their cluster. */
@Injectable()
export class PolicyStatusWriter extends StatusLoop {
  private last?: { settlements: number; at: number };

  constructor(
    private readonly clusters: Clusters,
    private readonly database: Database,
    log: Log,
  ) {
    super("the policies'", POLL_MS, log);
  }

  /**
   * One round. False if an object changed meanwhile. The objects are read before the database, and their versions are
   * preconditions, so that a replica cannot put an older status over a newer one.
   */
  async write(cluster: Cluster): Promise<boolean> {
    const { signal } = this;
    const objects = new Map<string, KubeObject>();
    const known = new Set((await this.database.read((sql) => readAdmissions(sql, cluster.name))).map(({ uid }) => uid));
    if (known.size === 0) return true;
    // By UID, so nothing is written to another cluster that answers under this name.
    for await (const { items } of cluster.list(POLICY_RESOURCE, { metadataOnly: false, signal }))
      for (const item of items) if (known.has(uidOf(item))) objects.set(uidOf(item), item);
    const { admissions, policies, counts, now } = await this.database.snapshot(async (sql) => ({
      admissions: await readAdmissions(sql, cluster.name),
      policies: (await readPolicies(sql)).policies,
      counts: await readPolicyCounts(sql),
      now: (await sql.timestamp()).replace(/\.\d+/, ''),
    }));

    let settled = true;
    let refusal: KubeError | undefined;
    for (const admission of admissions) {
      const object = objects.get(admission.uid);
      if (!object || signal.aborted) continue;
      const present = policyStatus.safeParse(object.status).data;
      const status = policyStatusOf(admission, policies, counts, present, now);
      if (canonicalJson(status) === canonicalJson(present)) continue;
      const patch = {
        metadata: { resourceVersion: object.metadata.resourceVersion },
        status: { ...status, mode: status.mode ?? null, digest: status.digest ?? null },
      };
      try {
        if ((await cluster.patch(POLICY_RESOURCE, undefined, admission.name, patch, 'status')) === 'Conflict')
          settled = false;
      } catch (error) {
        // One object that is refused must not hold up those after it.
        if (!(error instanceof KubeError) || error.status === undefined) throw error;
        refusal ??= error;
      }
      await sleep(WRITE_GAP_MS, signal);
    }
    if (refusal) throw refusal;
    return settled;
  }

  protected async look(): Promise<'Elsewhere' | undefined> {
    const source = await this.database.routine.read(readPolicyCluster);
    const cluster = source && this.clusters.get(source.cluster);
    if (!cluster) return 'Elsewhere';
    const { settlements } = source;
    if (settlements === this.last?.settlements && performance.now() - this.last.at < COUNT_EVERY_MS) return;
    const settled = await this.attempt(this.write(cluster));
    // A failure is not retried at once, since its cause, such as a missing right, seldom ends so soon.
    this.last = settled === false ? undefined : { settlements, at: performance.now() };
  }
}
