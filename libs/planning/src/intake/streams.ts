import { type Snapshot, type StreamMessage, type Typed, streamKey } from '#contracts';
import {
  type Change,
  type Fact,
  ListDigest,
  type Observation,
  type Stream,
  blindPeriodEndedBy,
  clusterKey,
  follow,
  isDead,
  kindKeys,
  markDeleted,
  observe,
  verified,
  watchedKey,
  withoutSecretDigests,
} from '#ownership';
import {
  type Known,
  type ListPage,
  type LogEvent,
  type Named,
  type Sql,
  type StoredStream,
  type StreamName,
  addListPages,
  dropListPages,
  leaveOwnerBackups,
  readMissing,
  writeOwnerBackups,
} from '#store';
import { type EndedList, closeWholeLists, endBlindPeriods } from './lists.js';
import { Records } from './records.js';

const MISSING_A_READ = 2000;

function objectsIn({ data }: StreamMessage): readonly Snapshot[] {
  if ('objects' in data) return data.objects;
  return 'object' in data ? [data.object] : [];
}

/** The streams that the messages name, each with the UIDs that they name in it. */
export function namedIn(messages: readonly StreamMessage[]): Named['streams'] {
  const named = new Map<string, StreamName & { uids: string[] }>();
  for (const message of messages) {
    const { cluster, kind } = message.data;
    const key = streamKey(cluster, kind);
    const stream = named.get(key) ?? { cluster, kind, uids: [] };
    named.set(key, stream);
    for (const { metadata } of objectsIn(message)) stream.uids.push(metadata.uid);
    if ('gone' in message.data) for (const uid of message.data.gone) stream.uids.push(uid);
  }
  return [...named.values()];
}

export interface Moved {
  readonly streams: (StreamName & StoredStream)[];
  readonly keys: ReadonlySet<string>;
  /** Those in which something may need judging. */
  readonly clusters: ReadonlySet<string>;
}

/** Takes one batch of stream messages into the log and the objects' lifecycles, within the caller's transaction. */
export class StreamIntake {
  private readonly records: Records;
  /** By stream, where it is known. It follows what is recorded, and never what a message claims. */
  private readonly digests = new Map<string, ListDigest>();
  private readonly changed = new Set<string>();
  private started: StreamName[] = [];
  private pages: ListPage[] = [];
  /** Whole lists that have finished, by stream. */
  private readonly finished = new Map<string, EndedList>();
  private readonly repeated: EndedList[] = [];

  constructor(
    private readonly sql: Sql,
    private readonly known: Known,
  ) {
    this.records = new Records(sql, known.objects);
    for (const [key, { digest }] of known.streams)
      if (digest !== undefined) this.digests.set(key, new ListDigest(digest));
  }

  /** The caller stores the result. */
  async take(messages: readonly StreamMessage[]): Promise<Moved> {
    const moved = new Map<string, StreamName & Stream>();
    for (const message of messages) {
      const { cluster, kind } = message.data;
      const row = this.known.clusters.get(cluster);
      if (row?.retired) continue;
      const key = streamKey(cluster, kind);
      const before = moved.get(key) ?? this.known.streams.get(key);
      const step = follow(before, message, row?.fingerprint ?? undefined);
      if (step.stream === before) continue;
      if (this.finished.has(key) || this.repeated.some((list) => list.cluster === cluster && list.kind === kind))
        await this.closeLists();
      const stream = step.take ? await this.apply(message, before ?? step.stream, step.stream) : step.stream;
      moved.set(key, { ...stream, cluster, kind });
      if (stream.phase === 'stopped' && before?.phase !== 'stopped') await leaveOwnerBackups(this.sql, message.data);
      this.noteBlindness(message, before, stream);
    }
    await this.closeLists();
    await this.records.close();
    const streams = [...moved].map(([key, stream]) => ({ ...stream, digest: this.digests.get(key)?.text }));
    return { streams, keys: this.records.keys, clusters: this.changed };
  }

  /** Returns the stream as it is afterwards. */
  private async apply(message: StreamMessage, before: Stream, stream: Stream): Promise<Stream> {
    const { cluster, kind } = message.data;
    const key = streamKey(cluster, kind);
    const seen = { cluster, kind, paths: stream.paths, at: Date.parse(message.time) };
    switch (message.type) {
      case 'dev.gleaner.list.started':
        this.digests.set(key, new ListDigest());
        this.started.push(seen);
        this.pages = this.pages.filter((page) => page.cluster !== cluster || page.kind !== kind);
        break;
      case 'dev.gleaner.list.page':
        // At the end of the list, these will be all the live objects.
        for (const given of message.data.objects) {
          const { paths, object } = this.observe({ object: given, via: 'list', ...seen }, stream);
          this.digests.get(key)?.add(paths, object);
        }
        this.pages.push({ cluster, kind, uids: message.data.objects.map(({ metadata }) => metadata.uid) });
        break;
      case 'dev.gleaner.list.finished': {
        const { requestedAt } = message.data;
        const listStartedAt = requestedAt === undefined ? before.listStartedAt : Date.parse(requestedAt);
        this.finished.set(key, { ...seen, before: { ...before, listStartedAt } });
        break;
      }
      case 'dev.gleaner.list.repeated':
        return this.repeatList(message, stream);
      case 'dev.gleaner.stream.backups':
        await writeOwnerBackups(this.sql, message);
        break;
      case 'dev.gleaner.object.deleted': {
        const object = withoutSecretDigests(kind, message.data.object);
        const known = this.records.get(seen, object.metadata.uid);
        if (!known || isDead(known)) break;
        this.digests.get(key)?.remove(known.paths, known.object);
        this.record({ type: 'deleted', fact: markDeleted(known, seen.at, object) }, seen.at, { via: 'watch', object });
        break;
      }
      default:
        for (const object of objectsIn(message)) this.revise({ object, via: 'watch', ...seen }, stream);
    }
    return stream;
  }

  private repeatList(message: Typed<'dev.gleaner.list.repeated'>, stream: Stream): Stream {
    const { cluster, kind, objects, gone } = message.data;
    const digest = this.digests.get(streamKey(cluster, kind));
    const seen = { cluster, kind, paths: stream.paths, at: Date.parse(message.time) };
    for (const object of objects) this.revise({ object, via: 'list', ...seen }, stream);
    for (const uid of gone) {
      const known = this.records.get(seen, uid);
      if (!known || isDead(known)) continue;
      digest?.remove(known.paths, known.object);
      this.recordMissing(known, seen.at, stream);
    }
    const after = verified(stream, message, digest?.text);
    if (after.phase === 'watching' && blindPeriodEndedBy(stream)) this.repeated.push({ ...seen, before: stream });
    return after;
  }

  /** Records what is new in an observation, and returns the object as it is now recorded. */
  private observe(given: Observation, stream: Stream): Pick<Fact, 'object' | 'paths'> {
    const observation = { ...given, object: withoutSecretDigests(given.kind, given.object) };
    const known = this.records.get(observation, observation.object.metadata.uid);
    let change = observe(known, observation);
    if (!change) return observation;
    // What an accepted cluster held before it was accepted witnesses no loss from that time.
    const acceptedAt = this.known.clusters.get(observation.cluster)?.acceptedAt?.getTime() ?? -Infinity;
    if (change.fact.since < acceptedAt) change = { ...change, fact: { ...change.fact, since: acceptedAt } };
    const { via, object, paths } = observation;
    const data = { via, object, since: new Date(change.fact.since).toISOString(), ...(paths.length > 0 && { paths }) };
    this.record(change, observation.at, data, stream.listed);
    return change.fact;
  }

  /** `observe`, outside a whole list. */
  private revise(given: Observation, stream: Stream): void {
    const digest = this.digests.get(streamKey(given.cluster, given.kind));
    const known = this.records.get(given, given.object.metadata.uid);
    const { paths, object } = this.observe(given, stream);
    if (known && !isDead(known)) digest?.remove(known.paths, known.object);
    digest?.add(paths, object);
  }

  /** An object that a finished list lacks is gone. It is taken to have existed until the last watch message before that list. */
  private recordMissing(known: Fact, at: number, { heardAt }: Stream): void {
    const fact = markDeleted(known, heardAt);
    this.record({ type: 'deleted', fact }, at, { via: 'list', livedUntil: new Date(fact.livedUntil) });
  }

  private record(change: Change, time: number, data: object, listed = true): void {
    this.records.record(change, time, data, listed);
    if (listed) this.changed.add(change.fact.cluster);
  }

  /** It must come before the next message of any stream whose list has ended. */
  private async closeLists(): Promise<void> {
    const { sql, records, finished } = this;
    await dropListPages(sql, this.started);
    await addListPages(sql, this.pages);
    [this.started, this.pages] = [[], []];
    const events: LogEvent[] = await endBlindPeriods(sql, this.repeated.splice(0));
    const lists = [...finished.values()];
    for (let more = lists.length > 0; more;) {
      await records.flush();
      const missing = await readMissing(sql, lists, MISSING_A_READ);
      for (const known of missing) {
        const list = finished.get(streamKey(known.cluster, known.kind)) as EndedList;
        records.load(known);
        this.recordMissing(known, list.at, list.before);
      }
      more = missing.length > 0;
    }
    if (lists.length > 0) for (const event of await closeWholeLists(sql, lists)) events.push(event);
    finished.clear();
    for (const event of events) {
      records.log(event);
      this.touch(event.cluster as string, [watchedKey(event.cluster as string)]);
    }
  }

  /** Logs that a stream has stopped or gone blind, and has its readers judged again where that matters. */
  private noteBlindness({ data, time }: StreamMessage, before: Stream | undefined, after: Stream): void {
    const { cluster, kind } = data;
    const listing = (before?.listed ?? false) !== after.listed;
    if (!listing && before?.blind === after.blind) return;
    const event = { time: Date.parse(time), cluster, kind };
    if (after.phase === 'stopped') this.records.log({ ...event, type: 'stream.stopped', data: {} });
    else if (after.blind !== undefined)
      this.records.log({ ...event, type: 'stream.blind', data: { reason: after.blind } });
    // A plan that waited for the stream may go on, even if no verdict changes.
    this.changed.add(cluster);
    if (after.listed && !listing) return;
    this.touch(cluster, [...kindKeys(cluster, kind), ...(listing ? [clusterKey(cluster)] : [])]);
  }

  private touch(cluster: string, keys: readonly string[]): void {
    for (const key of keys) this.records.keys.add(key);
    this.changed.add(cluster);
  }
}
