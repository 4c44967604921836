// Which clusters a planner claims next. It only saves time: all work is in the database, where `poll` finds it again.
import { FLEET } from '#ownership';

/** A shared turn stays short, since each of its clusters waits for all of them. */
const SHARED = { clusters: 32, objects: 200, fewestObjects: 16 };
/** A backlog is judged in smaller batches while others wait behind it. */
const BACKLOG = { alone: 1000, amongOthers: 250 };
/** A queue this short is no backlog. */
const FEW = 16;

/** The clusters to claim, each with the most objects to judge there. */
export type Limits = ReadonlyMap<string, number>;

/**
 * Clusters with fresh work share short turns, so the cost of a transaction is spread over more of them as the load rises.
 * One whose queue outlasts such a turn has a backlog, and gets turns of its own from other workers.
 */
export class Schedule {
  /** Those that intake or a turn has just given work. */
  private readonly heard = new Set<string>();
  /** Those that a poll found, of which there may be a whole fleet at once. */
  private readonly found = new Set<string>();
  /** With the length of each queue, and the one that has waited longest first. */
  private readonly backlogs = new Map<string, number>();
  private readonly running = new Set<string>();
  /** Those that were in a turn that failed. They go alone until one succeeds, so that they fail no others. */
  private readonly suspects = new Set<string>();
  private backlogTurns = 0;

  hear(cluster: string): void {
    this.add(this.heard, cluster);
  }

  find(cluster: string): void {
    if (!this.running.has(cluster)) this.add(this.found, cluster);
  }

  hasBacklog(cluster: string): boolean {
    return this.backlogs.has(cluster);
  }

  /** A cluster with a backlog is not judged here, but its keys are spread, since other clusters may read them. */
  nextShared(): Limits | undefined {
    const [heard, found] = [this.free(this.heard), this.free(this.found)];
    const first = heard.splice(0, SHARED.clusters - Math.min(found.length, SHARED.clusters / 4));
    const names = [...new Set([...first, ...found])].slice(0, SHARED.clusters);
    if (names.length === 0) return undefined;
    const share = Math.max(SHARED.fewestObjects, Math.floor(SHARED.objects / names.length));
    const limits = new Map(names.map((name) => [name, this.backlogs.has(name) ? 0 : share]));
    // The keys that are about no one cluster are spread along the way.
    if (!this.running.has(FLEET) && !this.suspects.has(FLEET)) limits.set(FLEET, 0);
    return this.start(limits);
  }

  /** By turns the shortest queue, so that a cascade passes a fleet's first sync, and the oldest, so that none starves. */
  nextBacklog(): Limits | undefined {
    const free = [...this.backlogs].filter(([name]) => !this.running.has(name));
    if (free.length === 0) return undefined;
    const [name] = this.backlogTurns++ % 2 === 0 ? free.reduce((a, b) => (b[1] < a[1] ? b : a)) : free[0]!;
    // Its keys are spread apart first. A judgement that always fails must not keep them from the clusters that read them.
    if (this.suspects.has(name) && name !== FLEET) return this.start(new Map([[name, 0]]));
    return this.start(new Map([[name, this.backlogs.size > 1 ? BACKLOG.amongOthers : BACKLOG.alone]]));
  }

  /** `left` has the queues that the turn did not empty, as far as it looked. */
  finish(limits: Limits, left: ReadonlyMap<string, number>): void {
    for (const [name, limit] of limits) {
      this.running.delete(name);
      this.suspects.delete(name);
      if (limit === 0 && this.backlogs.has(name)) {
        // Or a busy cluster would go from one such turn to the next, and never be judged. Its own turn spreads keys too.
        for (const waiting of [this.heard, this.found]) waiting.delete(name);
        continue;
      }
      this.backlogs.delete(name);
      const count = left.get(name) ?? 0;
      if (count > FEW) this.backlogs.set(name, count);
      else if (count > 0) this.heard.add(name);
    }
  }

  /** The clusters have no further turn until they are heard or found again. */
  fail(limits: Limits): void {
    for (const name of limits.keys()) {
      for (const each of [this.running, this.heard, this.found, this.backlogs]) each.delete(name);
      this.suspects.add(name);
    }
  }

  private add(waiting: Set<string>, cluster: string): void {
    if (!this.suspects.has(cluster) || this.running.has(cluster)) waiting.add(cluster);
    else if (!this.backlogs.has(cluster)) this.backlogs.set(cluster, 0);
  }

  private free(waiting: ReadonlySet<string>): string[] {
    const names: string[] = [];
    for (const name of waiting) if (!this.running.has(name) && names.push(name) === SHARED.clusters) break;
    return names;
  }

  private start(limits: Limits): Limits {
    for (const name of limits.keys()) {
      this.running.add(name);
      this.heard.delete(name);
      this.found.delete(name);
    }
    return limits;
  }
}
