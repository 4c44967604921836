import { type Snapshot, type StreamMessage, canonicalJson, streamKey } from '#contracts';
import {
  type BlindPeriod,
  type Change,
  type Fact,
  type ListedData,
  type Observation,
  type Stream,
  markDeleted,
  changedUses,
  clusterKey,
  follow,
  isDead,
  keysTouchedBy,
  kindKeys,
  observe,
  blindPeriodEndedBy,
  watchedKey,
  withoutSecretDigests,
} from '#ownership';
import {
  type ObjectDeletion,
  type ChangedUses,
  type ClusterRow,
  type CreatingEvent,
  type ObjectWrite,
  type Sql,
  type StoredFact,
  type StreamName,
  addListPage,
  addBlindPeriod,
  appendAndCreate,
  leaveOwnerBackups,
  markObjectsDeleted,
  dropListPages,
  queueKinds,
  readKnown,
  readLastListing,
  readMissing,
  readStreams,
  settleOwnerBackups,
  touchKeys,
  writeLastUses,
  writeObjects,
  writeOwnerBackups,
  writeStreams,
} from '#store';

const MISSING_A_READ = 2000;

const idOf = ({ cluster, kind }: StreamName, uid: string): string => `${streamKey(cluster, kind)}/${uid}`;

const isStored = (fact: Fact): fact is StoredFact => 'id' in fact;

function objectsIn({ data }: StreamMessage): readonly Snapshot[] {
  if ('objects' in data) return data.objects;
  return 'object' in data ? [data.object] : [];
}

/** Takes one batch of stream messages into the log and the objects' lifecycles, within the caller's transaction. */
export class StreamIntake {
  private readonly facts = new Map<string, Fact>();
  private readonly writes = new Map<string, ObjectWrite>();
  /** The objects that have a row, or will have one at the next flush. */
  private readonly stored = new Set<string>();
  private deletions: ObjectDeletion[] = [];
  private events: CreatingEvent[] = [];
  private readonly uses: ChangedUses[] = [];
  private readonly keys = new Set<string>();

  constructor(
    private readonly sql: Sql,
    private readonly clusters: ReadonlyMap<string, ClusterRow>,
  ) {}

  async take(messages: readonly StreamMessage[]): Promise<void> {
    const names = messages.map(({ data }) => data);
    const [streams] = await Promise.all([readStreams(this.sql, names), this.load(messages)]);
    const moved = new Map<string, StreamName & Stream>();
    for (const message of messages) {
      const { cluster, kind } = message.data;
      const row = this.clusters.get(cluster);
      if (row?.retired) continue;
      const key = streamKey(cluster, kind);
      const before = streams.get(key);
      const { stream, take } = follow(before, message, row?.fingerprint ?? undefined);
      if (stream === before) continue;
      streams.set(key, stream);
      moved.set(key, { ...stream, cluster, kind });
      if (take) await this.apply(message, before ?? stream, stream);
      else if (stream.phase === 'stopped' && before?.phase !== 'stopped')
        await leaveOwnerBackups(this.sql, message.data);
      this.noteBlindness(message, before, stream);
    }
    await this.flush();
    await writeLastUses(this.sql, this.uses);
    await writeStreams(this.sql, [...moved.values()]);
    await touchKeys(this.sql, this.keys);
  }

  private async load(messages: readonly StreamMessage[]): Promise<void> {
    const named = messages.flatMap((message) => {
      const uids = objectsIn(message).map(({ metadata }) => metadata.uid);
      return uids.length > 0 ? [{ cluster: message.data.cluster, kind: message.data.kind, uids }] : [];
    });
    for (const { fact, forgotten } of await readKnown(this.sql, named)) {
      const id = idOf(fact, fact.object.metadata.uid);
      this.stored.add(id);
      if (!forgotten) this.facts.set(id, fact);
    }
  }

  private async apply(message: StreamMessage, before: Stream, stream: Stream): Promise<void> {
    const { cluster, kind } = message.data;
    const seen = { cluster, kind, paths: stream.paths, at: Date.parse(message.time) };
    switch (message.type) {
      case 'dev.gleaner.list.started':
        return dropListPages(this.sql, cluster, kind);
      case 'dev.gleaner.list.page':
        for (const object of message.data.objects) this.observe({ object, via: 'list', ...seen }, stream);
        return addListPage(
          this.sql,
          cluster,
          kind,
          message.data.objects.map(({ metadata }) => metadata.uid),
        );
      case 'dev.gleaner.list.finished':
        await this.finishList(seen, before);
        return settleOwnerBackups(this.sql, seen, stream.epoch);
      case 'dev.gleaner.stream.backups':
        return writeOwnerBackups(this.sql, message);
      case 'dev.gleaner.object.deleted': {
        const object = withoutSecretDigests(kind, message.data.object);
        const known = this.facts.get(idOf(seen, object.metadata.uid));
        if (known && !isDead(known))
          this.record(
            { type: 'deleted', fact: markDeleted(known, seen.at, object) },
            seen.at,
            { via: 'watch', object },
            true,
          );
        return;
      }
      default:
        for (const object of objectsIn(message)) this.observe({ object, via: 'watch', ...seen }, stream);
    }
  }

  private observe(given: Observation, stream: Stream): void {
    const observation = { ...given, object: withoutSecretDigests(given.kind, given.object) };
    let change = observe(this.facts.get(idOf(observation, observation.object.metadata.uid)), observation);
    if (!change) return;
    // What an accepted cluster held before it was accepted witnesses no loss from that time.
    const acceptedAt = this.clusters.get(observation.cluster)?.acceptedAt?.getTime() ?? -Infinity;
    if (change.fact.since < acceptedAt) change = { ...change, fact: { ...change.fact, since: acceptedAt } };
    const { via, object, paths } = observation;
    const data = { via, object, since: new Date(change.fact.since).toISOString(), ...(paths.length > 0 && { paths }) };
    this.record(change, observation.at, data, stream.listed);
  }

  /** An object that a finished list lacks is gone. It is taken to have existed until the last watch message before that list. */
  private async finishList({ cluster, kind, at }: StreamName & { at: number }, before: Stream): Promise<void> {
    for (let more = true; more;) {
      await this.flush();
      const missing = await readMissing(this.sql, cluster, kind, MISSING_A_READ);
      for (const known of missing) {
        this.facts.set(idOf(known, known.object.metadata.uid), known);
        const fact = markDeleted(known, before.heardAt);
        this.record({ type: 'deleted', fact }, at, { via: 'list', livedUntil: new Date(fact.livedUntil) }, true);
      }
      more = missing.length > 0;
    }
    await dropListPages(this.sql, cluster, kind);
    const period = blindPeriodEndedBy(before);
    if (period) await addBlindPeriod(this.sql, cluster, kind, period);
    if (!before.listed) await queueKinds(this.sql, cluster, [kind]);
    await this.logListing({ cluster, kind, at }, before, period);
  }

  /** Logs a list that begins a stretch of watching. Most lists only go on from the last one, with the same paths. */
  private async logListing(
    { cluster, kind, at }: StreamName & { at: number },
    { listed, blind, paths, listStartedAt }: Stream,
    period: BlindPeriod | undefined,
  ): Promise<void> {
    if (listed && blind === undefined && !period) {
      const last = await readLastListing(this.sql, cluster, kind);
      if (last?.gap && canonicalJson(last.paths) === canonicalJson(paths)) return;
    }
    const since = period ? period.since : listStartedAt;
    const gap = {
      ...(since !== undefined && { since: new Date(since).toISOString() }),
      until: new Date(listStartedAt).toISOString(),
    };
    this.events.push({ type: 'stream.listed', time: at, cluster, kind, data: { paths, gap } satisfies ListedData });
    this.keys.add(watchedKey(cluster));
  }

  /** Until a stream is listed, nothing has read its objects' keys, and nothing is judged. */
  private record({ type, fact }: Change, time: number, data: object, listed: boolean): void {
    const { cluster, kind } = fact;
    const { uid } = fact.object.metadata;
    const id = idOf(fact, uid);
    const known = this.facts.get(id);
    if (listed) for (const key of [...keysTouchedBy(fact), ...(known ? keysTouchedBy(known) : [])]) this.keys.add(key);
    const uses = changedUses(known, fact);
    if (uses) this.uses.push({ cluster, ...uses });
    this.facts.set(id, fact);
    const isNew = type === 'created' && !this.stored.has(id) && !fact.deletion;
    this.stored.add(id);
    if (type === 'deleted' && isStored(fact) && !this.writes.has(id)) this.deletions.push({ fact, goneAt: time });
    else if (!isNew) this.writes.set(id, { fact, judge: listed, goneAt: isDead(fact) ? time : undefined });
    const creates = isNew ? { fact, judge: listed } : undefined;
    this.events.push({ type: `object.${type}`, time, cluster, kind, uid, data, creates });
  }

  /** Logs that a stream has stopped or gone blind, and has its readers judged again where that matters. */
  private noteBlindness({ data, time }: StreamMessage, before: Stream | undefined, after: Stream): void {
    const { cluster, kind } = data;
    const listing = (before?.listed ?? false) !== after.listed;
    if (!listing && before?.blind === after.blind) return;
    const event = { time: Date.parse(time), cluster, kind };
    if (after.phase === 'stopped') this.events.push({ ...event, type: 'stream.stopped', data: {} });
    else if (after.blind !== undefined)
      this.events.push({ ...event, type: 'stream.blind', data: { reason: after.blind } });
    if (after.listed && !listing) return;

    for (const key of kindKeys(cluster, kind)) this.keys.add(key);
    if (listing) this.keys.add(clusterKey(cluster));
  }

  private async flush(): Promise<void> {
    // In this order, since a new object may have changed again within the batch, and a deleted one may have come back.
    await appendAndCreate(this.sql, this.events);
    await markObjectsDeleted(this.sql, this.deletions);
    await writeObjects(this.sql, [...this.writes.values()]);
    this.writes.clear();
    this.deletions = [];
    this.events = [];
  }
}
