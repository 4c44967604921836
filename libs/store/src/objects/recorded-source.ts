import {
  type Answer,
  type Answers,
  type FactSource,
  type ObjectsQuery,
  type Query,
  answerByType,
  answerFleet,
  kindNamed,
  unknownCluster,
  unlisted,
} from '#ownership';
import { readCatalogue, readCatalogues, readClusters } from '../clusters/clusters.js';
import { readWatched } from '../clusters/watched.js';
import type { Sql } from '../db/database.js';
import { readVersions } from '../log/events.js';
import { readLastUses } from './last-uses.js';
import { readChildren } from './read.js';
import { readStreamFacts } from './stream-facts.js';

/** The planner's facts: what has been recorded. A stream that is blind just now still answers with what it last showed. */
export class RecordedSource implements FactSource {
  private readonly known = new Map<string, Answers['cluster'] | undefined>();

  /** `given` are clusters that the caller has just read. */
  constructor(
    private readonly sql: Sql,
    private readonly given: ReadonlyMap<string, Answers['cluster']> = new Map(),
  ) {}

  answer(queries: readonly Query[]): Promise<Answer[]> {
    return answerByType(queries, {
      cluster: (asked) => this.clusters(asked.map(({ cluster }) => cluster)),
      objects: (asked) => this.objects(asked),
      fleet: async (asked) => {
        const clusters = [...(await readCatalogues(this.sql)).keys()].sort();
        const answers: Answers['fleet'][] = [];
        for (const query of asked) answers.push(await answerFleet(this, clusters, query));
        return answers;
      },
      children: async (asked) => (await readChildren(this.sql, asked)).map((facts) => ({ facts })),
      history: async (asked) => (await readVersions(this.sql, asked)).map((versions) => ({ versions })),
      watched: (asked) => readWatched(this.sql, asked),
      lastUse: (asked) => readLastUses(this.sql, asked),
    });
  }

  private async clusters(names: readonly string[]): Promise<Answers['cluster'][]> {
    const missing = names.filter((name) => !this.given.has(name));
    const rows = missing.length > 0 ? await readClusters(this.sql, missing) : undefined;
    const answers: Answers['cluster'][] = [];
    for (const name of names) {
      const row = rows?.get(name);
      const catalogue = row && (await readCatalogue(this.sql, row));
      answers.push(
        this.given.get(name) ?? (catalogue ? { catalogue, retired: row.retired } : { blind: unknownCluster(name) }),
      );
    }
    return answers;
  }

  private async objects(queries: readonly ObjectsQuery[]): Promise<Answers['objects'][]> {
    const found = await readStreamFacts(this.sql, queries);
    const answers: Answers['objects'][] = [];
    for (const [i, { cluster, kind, contents }] of queries.entries()) {
      const { stream, facts } = found[i]!;
      if (stream?.listed || (stream && (await this.wasRemoved(cluster, kind)))) answers.push({ facts });
      else if (contents === 'IfWatched') answers.push({ facts: [] });
      else answers.push({ blind: unlisted(cluster, kind) + (stream?.blind ? `: ${stream.blind}` : '') });
    }
    return answers;
  }

  /** Nothing watches a kind that is no longer served, but its deleted owners are still recorded. */
  private async wasRemoved(cluster: string, kind: string): Promise<boolean> {
    if (!this.known.has(cluster)) this.known.set(cluster, (await this.clusters([cluster]))[0]);
    const known = this.known.get(cluster);
    return known !== undefined && 'catalogue' in known && kindNamed(known.catalogue, kind)?.removed === true;
  }
}
