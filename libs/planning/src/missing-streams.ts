import { GLEANER_ACTOR } from '#contracts';
import { needsOf } from '#ownership';
import { type Relist, type Sql, readCatalogues, readKnownKinds, readPauses, readPolicies, requestsFor } from '#store';

const CLUSTERS_A_STEP = 25;

/** After the database has lost events, it may lack whole streams, which would otherwise stay quiet for a long time. */
export class MissingStreams {
  private next = 0;

  /** Looks at some of the clusters, and at others the next time. */
  async requests(sql: Sql, watchers: readonly Relist[]): Promise<Relist[]> {
    if (!(await readPauses(sql)).some(({ actor }) => actor === GLEANER_ACTOR)) return [];
    if (this.next >= watchers.length) this.next = 0;
    const some = watchers.slice(this.next, (this.next += CLUSTERS_A_STEP));
    const names = some.map(({ cluster }) => cluster);
    const [{ policies }, catalogues] = [await readPolicies(sql), await readCatalogues(sql, names)];
    const relists: Relist[] = [];
    for (const { cluster, watcher } of some) {
      const [catalogue, known] = [catalogues.get(cluster), await readKnownKinds(sql, cluster)];
      const kinds = catalogue ? [...needsOf(policies, cluster, catalogue).keys()] : [];
      const missing = kinds.filter((kind) => !known.has(kind));
      relists.push(...requestsFor(missing.map((kind) => ({ cluster, watcher, kind, epochs: [] }))));
    }
    return relists;
  }
}
