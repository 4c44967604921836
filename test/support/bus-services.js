import { randomUUID } from 'node:crypto';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { KafkaBus } from '#bus';
import { TOPICS } from '#contracts';
import { until } from '../lab/index.js';
import { microservice, recordingLog } from './bus.js';

const running = [];

/**
 * A listening Nest microservice on Kafka, with a handler for each of `topics`. `batches` holds every delivery, and
 * `messages()` those of the deliveries that `handle` let succeed.
 */
export async function startService(address, options = {}) {
  const { topics = [TOPICS.events], id = randomUUID(), commit = true, handle = () => {} } = options;
  const { access, clusterNumbers, logged = recordingLog() } = options;
  const bus = new KafkaBus({
    brokers: [address].flat(),
    clientId: 'test',
    ...access,
    log: logged.log,
    group: { id, commit },
  });
  if (clusterNumbers) bus.strategy.readCommandsOf(clusterNumbers);
  const [batches, handled] = [[], []];
  const handler = async (batch) => {
    batches.push(batch);
    await handle(batch);
    handled.push(...batch.messages);
  };
  const app = await microservice(bus, logged.log, Object.fromEntries(topics.map((topic) => [topic, handler])));
  await app.listen();
  const service = {
    id,
    bus,
    logged,
    batches,
    messages: () => handled,
    ready: () => until('the bus to work', () => bus.waitingFor() === undefined, 60_000),
    received: (count) => until(`${count} messages`, () => handled.length >= count, 60_000),
    close: () => Promise.all([app.close(), bus.close()]),
  };
  running.push(service);
  return service;
}

/** Uses a plain kafkajs `admin` or `producer`, to look at Kafka or write to it from outside the bus. */
export async function withClient(address, role, use) {
  const kafka = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING });
  const client = kafka[role]({ createPartitioner: Partitioners.DefaultPartitioner });
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.disconnect();
  }
}

const ourTopics = async (admin) => (await admin.listTopics()).filter((topic) => topic.startsWith('gleaner.'));

export const deleteTopics = (address) =>
  withClient(address, 'admin', async (admin) => admin.deleteTopics({ topics: await ourTopics(admin) }));

export const closeServices = () => Promise.all(running.splice(0).map((service) => service.close()));

/** Leaves the broker as the next test expects it: no service running, and no topic. */
export async function reset(address) {
  await closeServices();
  await deleteTopics(address);
  await withClient(address, 'admin', (admin) => until('no topics', async () => (await ourTopics(admin)).length === 0));
}

/** The sum of a group's committed offsets on the events topic. */
export const committed = (address, groupId) =>
  withClient(address, 'admin', async (admin) => {
    const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [TOPICS.events] });
    return partitions.reduce((sum, { offset }) => sum + Math.max(0, Number(offset)), 0);
  });
