import { groupBy, streamKey } from '#contracts';
import type { Pace } from '#forensics';
import {
  type Change,
  type ChildrenQuery,
  type Fact,
  type FactStore,
  type ObjectsQuery,
  type Version,
  isHelmRecord,
  isLive,
  matches,
} from '#ownership';
import { type Entry, EntryCache } from './entry-cache.js';
import { type Scratch, decoded, encoded } from './scratch.js';

/** `live` and `fact` are null for an object that was forgotten. `versions` has all but the last. */
const TABLES = `
  drop table if exists objects; drop table if exists versions; drop table if exists parents; drop table if exists uses;
  create table objects (number integer primary key, stream, uid, namespace, name, helm, live, born, fact);
  create unique index objects_by_uid on objects (uid, stream);
  create index objects_by_place on objects (stream, live, namespace, name, helm);
  create index objects_by_name on objects (stream, name);
  create index living on objects (born) where live = 1;
  create table versions (number integer, version);
  create index versions_of_object on versions (number);
  create table parents (uid, number integer, primary key (uid, number)) without rowid;
  create table uses (cluster, target, at, primary key (cluster, target)) without rowid;`;

const ROWS_A_READ = 500;

interface Row {
  number: number;
  stream: number;
  uid: string;
  fact: Uint8Array | null;
}

const versionOf = ({ object, since, paths }: Fact): Version => ({ object, since, paths });

/** The queries that differ only in their labels share a search. */
const searchOf = ({ cluster, kind, namespace, name, uid, dead, labels }: ObjectsQuery): string =>
  JSON.stringify([cluster, kind, namespace, name, uid, dead, isHelmRecord(kind, labels)]);

/** A replay's facts, in its temporary file. */
export class ScratchFacts implements FactStore {
  private readonly cache: EntryCache;
  private readonly streams: { cluster: string; key: string }[] = [];
  private readonly streamNumbers = new Map<string, number>();
  private births = 0;

  constructor(
    private readonly scratch: Scratch,
    private readonly pace: Pace,
    cacheBytes: number,
  ) {
    scratch.exec(TABLES);
    this.cache = new EntryCache(cacheBytes);
  }

  get(cluster: string, kind: string, uid: string): Fact | undefined {
    return this.find(cluster, kind, uid)?.fact;
  }

  put(fact: Fact, type?: Change['type']): void {
    const { scratch } = this;
    const { cluster, kind } = fact;
    const { uid, namespace = null, name, labels, ownerReferences = [] } = fact.object.metadata;
    const [known, data] = [this.find(cluster, kind, uid), encoded(fact)];
    const [was, born] = [known?.fact, ++this.births];
    const number = known?.number ?? born;
    const place = [namespace, name, isHelmRecord(kind, labels), isLive(fact)];
    if (!was)
      scratch.run(
        'insert or replace into objects values (?, ?, ?, ?, ?, ?, ?, ?, ?)',
        ...[number, this.streamOf(cluster, kind), uid, ...place, born, data],
      );
    else
      scratch.run(
        'update objects set namespace = ?, name = ?, helm = ?, live = ?, fact = ? where number = ?',
        ...[...place, data, number],
      );
    this.cache.set({ number, id: `${streamKey(cluster, kind)}/${uid}`, cluster, fact, bytes: data.length });
    if (!type || type === 'deleted') return;
    if (was && type !== 'created') scratch.run('insert into versions values (?, ?)', number, encoded(versionOf(was)));
    else if (known) scratch.run('delete from versions where number = ?', number);
    for (const parent of ownerReferences)
      scratch.run('insert or ignore into parents values (?, ?)', parent.uid, number);
  }

  forget(cluster: string): void {
    for (const [stream, each] of this.streams.entries())
      if (each.cluster === cluster)
        this.scratch.run('update objects set live = null, fact = null where stream = ?', stream);
    this.cache.clear();
  }

  versionsOf(cluster: string, kind: string, uid: string): Version[] {
    const { number, fact } = this.find(cluster, kind, uid) ?? {};
    if (!number || !fact) return [];
    const earlier = this.scratch.rows<{ version: Uint8Array }>(
      'select version from versions where number = ? order by rowid',
      number,
    );
    return [...earlier.map(({ version }) => decoded<Version>(version)), versionOf(fact)];
  }

  withUid(cluster: string, uid: string): Fact[] {
    return this.scratch
      .list<number>('select json_group_array(number) from objects where uid = ?', uid)
      .flatMap((number) => this.entry(number).fact ?? [])
      .filter((fact) => fact.cluster === cluster);
  }

  *live(): Generator<Fact> {
    for (const number of this.living()) yield this.entry(number).fact!;
  }

  /** Their numbers, in the order in which they were first seen. */
  *living(): Generator<number> {
    for (let after: number | undefined = 0; after !== undefined;) {
      const rows: { number: number; born: number }[] = this.scratch.rows(
        `select number, born from objects where live = 1 and born > ? order by born limit ${ROWS_A_READ}`,
        after,
      );
      for (const { number } of rows) yield number;
      after = rows.at(-1)?.born;
    }
  }

  async matching(queries: readonly ObjectsQuery[]): Promise<Fact[][]> {
    const found = new Map(queries.map((query): [ObjectsQuery, Fact[]] => [query, []]));
    for (const alike of groupBy([...found.keys()], searchOf).values()) {
      for (const number of this.search(alike[0]!)) {
        const { fact } = this.entry(number);
        for (const query of alike) if (fact && matches(query, fact)) found.get(query)?.push(fact);
        if (this.pace.isTurnUp) await this.pace.giveWay();
      }
      await this.pace.giveWay();
    }
    return queries.map((query) => found.get(query) ?? []);
  }

  async childrenOf({ cluster, uid }: ChildrenQuery): Promise<Fact[]> {
    const numbers = this.scratch.list<number>(
      'select json_group_array(number) from parents cross join objects using (number) where parents.uid = ? and live = 1',
      uid,
    );
    const facts: Fact[] = [];
    for (const number of numbers) {
      const { fact } = this.entry(number);
      if (fact?.cluster === cluster) facts.push(fact);
      await this.pace.giveWay();
    }
    return facts;
  }

  noteUse(cluster: string, target: string, at: number): void {
    const upsert = 'insert into uses values (?, ?, ?) on conflict do update set at = max(at, excluded.at)';
    this.scratch.run(upsert, cluster, target, at);
  }

  lastUse(cluster: string, target: string): number | undefined {
    const text = 'select at from uses where cluster = ? and target = ?';
    return this.scratch.rows<{ at: number }>(text, cluster, target)[0]?.at;
  }

  entry(number: number): Entry {
    return (
      this.cache.get(number) ?? this.read('select number, stream, uid, fact from objects where number = ?', number)!
    );
  }

  /** The fact must have been put here. */
  entryOf({ cluster, kind, object }: Fact): Entry {
    return this.find(cluster, kind, object.metadata.uid)!;
  }

  private find(cluster: string, kind: string, uid: string): Entry | undefined {
    const text = 'select number, stream, uid, fact from objects where uid = ? and stream = ?';
    return this.cache.get(`${streamKey(cluster, kind)}/${uid}`) ?? this.read(text, uid, this.streamOf(cluster, kind));
  }

  private read(text: string, ...values: (string | number)[]): Entry | undefined {
    const [row] = this.scratch.rows<Row>(text, ...values);
    if (!row) return undefined;
    const { cluster, key } = this.streams[row.stream]!;
    const [id, fact] = [`${key}/${row.uid}`, row.fact ? decoded<Fact>(row.fact) : undefined];
    return this.cache.set({ number: row.number, id, cluster, fact, bytes: row.fact?.length ?? id.length });
  }

  /** The numbers of the objects that may match, whatever their labels. */
  private search({ cluster, kind, namespace, name, uid, dead, labels }: ObjectsQuery): number[] {
    if (uid !== undefined) return [this.find(cluster, kind, uid)?.number ?? []].flat();
    const index = namespace === undefined && name !== undefined ? 'objects_by_name' : 'objects_by_place';
    return this.scratch.list(
      `select json_group_array(number) from objects indexed by ${index}
       where stream = ? and live in (${dead ? '0, 1' : '1'}) ${isHelmRecord(kind, labels) ? 'and helm' : ''}
       ${namespace === undefined ? '' : 'and namespace = ?'} ${name === undefined ? '' : 'and name = ?'}`,
      this.streamOf(cluster, kind),
      ...[namespace, name].filter((each) => each !== undefined),
    );
  }

  private streamOf(cluster: string, kind: string): number {
    const key = streamKey(cluster, kind);
    if (!this.streamNumbers.has(key)) this.streamNumbers.set(key, this.streams.push({ cluster, key }) - 1);
    return this.streamNumbers.get(key)!;
  }
}
