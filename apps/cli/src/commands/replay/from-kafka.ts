import { type KafkaAccess, type KafkaSettings, type Start, kafkaAccess, nameIn, readTopic } from '#bus';
import {
  type LogPage,
  type PolicyEntry,
  TOPICS,
  UsageError,
  UserError,
  WHOLE_LIST_MS,
  counted,
  timeOf,
} from '#contracts';
import { takeEvents } from '#planning';
import { createLog, kafkaSecrets } from '#runtime';
import { listClusters, logPages, openTemporary } from '#store';
import { remark } from '../../output/text.js';

/** A watcher publishes every stream whole, and its catalogue, at least once in this time. */
const LEAD_MS = WHOLE_LIST_MS + 45 * 60_000;

export interface KafkaFlags extends Partial<KafkaSettings> {
  readonly offset?: readonly string[];
  readonly since?: string;
  readonly until?: string;
}

function accessFor({ brokers, ...flags }: KafkaFlags): Promise<KafkaAccess> {
  if (!brokers) throw new UsageError('--from-kafka needs to know where Kafka is; add --brokers HOST:PORT');
  const settings = { ...flags, brokers, ...kafkaSecrets() };
  // Unlike a service, a command does not wait for a name to resolve.
  return kafkaAccess(settings, 'gleaner-replay', createLog('error'), undefined, 0);
}

function startOf({ offset, since }: KafkaFlags): Start {
  if (!offset) return { time: since === undefined ? undefined : timeOf(since, Date.now()) - LEAD_MS };
  const offsets = offset.map((word): [number | '*', bigint] => {
    const [, partition, number] = /^(?:(\d{1,5}):)?(\d{1,18})$/.exec(word) ?? [];
    if (number === undefined)
      throw new UsageError('--offset takes PARTITION:OFFSET, or one OFFSET for every partition');
    return [partition === undefined ? '*' : Number(partition), BigInt(number)];
  });
  return { offsets: new Map(offsets) };
}

/** The policies that the planner last published. */
export async function policiesInKafka(flags: KafkaFlags): Promise<readonly PolicyEntry[]> {
  let entries: readonly PolicyEntry[] | undefined;
  const access = await accessFor(flags);
  await readTopic(access, TOPICS.control, {}, ({ messages }) => {
    for (const { type, data } of messages) if (type === 'dev.gleaner.control.policies') entries = data.policies;
  });
  if (!entries) throw new UserError(`${nameIn(access, TOPICS.control)} holds no policies; give some with --policy`);
  return entries;
}

/** Reads the topic into a temporary database with the planner's own code, and gives the event log that results. */
export async function* readKafka(flags: KafkaFlags, onCount: (count: number) => void): AsyncGenerator<LogPage> {
  const [start, access, { database, checkRoom, close }] = [
    startOf(flags),
    await accessFor(flags),
    await openTemporary(),
  ];
  try {
    let [count, unreadable] = [0, 0];
    await readTopic(access, TOPICS.events, start, async (batch) => {
      await checkRoom();
      await database.unsyncedTransaction((sql) => takeEvents(sql, { messages: batch.messages, unreadable: [] }));
      unreadable += batch.unreadable.length;
      onCount((count += batch.messages.filter(({ data }) => 'object' in data).length));
    });
    if (unreadable > 0) remark(`${counted(unreadable, 'message')} could not be read.`);
    for (const { name, state } of await database.read(listClusters))
      if (state === 'Replaced')
        remark(
          `Another cluster took the name ${name}, and only the earlier one is replayed. To replay the later one, start after the change with --offset, or replay without --from-kafka.`,
        );
    // Without `since`: that snapshot needs findings, and nothing has been judged here.
    yield* logPages(database, { until: flags.until });
  } finally {
    await close();
  }
}
