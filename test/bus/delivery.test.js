import { randomBytes } from 'node:crypto';
import kafkajs, { Kafka, logLevel } from 'kafkajs';
import { TOPICS, message } from '#contracts';
import { closeAll, sleep, startKafka, until } from '../lab/index.js';
import { committed, reset, startService, withClient } from '../support/bus-services.js';
import { carrying, command, gate, numbersOf, policies, progress, range } from '../support/bus.js';

const { events, heartbeats, commands, control } = TOPICS;
const noise = (bytes) => randomBytes(bytes).toString('base64');
let address;

beforeAll(async () => ({ address } = await startKafka()));
afterEach(() => reset(address));
afterAll(closeAll);

test('services that start together create the topics, and log no trouble', async () => {
  const services = await Promise.all(
    [[events], [commands], [control], []].map((topics) => startService(address, { topics })),
  );
  await Promise.all(services.map((service) => service.ready()));

  const described = await withClient(address, 'admin', async (admin) => {
    const { topics } = await admin.fetchTopicMetadata({ topics: [events, commands, control] });
    const { resources } = await admin.describeConfigs({
      resources: topics.map(({ name }) => ({ type: kafkajs.ConfigResourceTypes.TOPIC, name })),
    });
    const settingsOf = (topic) =>
      resources
        .find(({ resourceName }) => resourceName === topic)
        .configEntries.map((e) => [e.configName, e.configValue]);
    return topics.map(({ name, partitions }) => [
      name,
      { partitions: partitions.length, ...Object.fromEntries(settingsOf(name)) },
    ]);
  });
  const common = { 'compression.type': 'producer' };
  expect(Object.fromEntries(described)).toMatchObject({
    [events]: { ...common, partitions: 12, 'cleanup.policy': 'delete' },
    [commands]: { ...common, partitions: 12, 'retention.ms': '86400000' },
    [control]: { ...common, partitions: 1, 'cleanup.policy': 'compact' },
  });
  expect(services.flatMap(({ logged }) => logged.entries.filter(({ level }) => level !== 'debug'))).toEqual([]);
});

test('concurrent calls keep their order in each stream, and arrive in batches with positions', async () => {
  const [kinds, each, startedAt] = [['Pod', 'Secret', 'Service', 'Node'], 500, Date.now()];
  const service = await startService(address);
  await service.ready();
  const calls = [service.bus.publish(commands, [command('not for this service')])];
  for (const number of range(each)) {
    calls.push(...kinds.map((kind) => service.bus.publish(events, [progress(number, kind)])));
    if (number % 25 === 0) await sleep(10);
  }
  await Promise.all(calls);
  await service.received(kinds.length * each);

  expect(service.messages()).toHaveLength(kinds.length * each);
  for (const kind of kinds) {
    expect(service.messages().filter(({ data }) => data.kind === kind)).toEqual(
      range(each).map((n) => progress(n, kind)),
    );
  }
  expect(service.batches.length).toBeLessThan(each);
  const next = new Map();
  for (const { messages, position } of service.batches) {
    const first = next.get(position.partition) ?? 0;
    next.set(position.partition, first + messages.length);
    expect(position).toMatchObject({
      topic: events,
      firstOffset: `${first}`,
      nextOffset: `${first + messages.length}`,
    });
    expect(Number(position.endOffset)).toBeGreaterThanOrEqual(first + messages.length);
    expect(position.lastTime).toBeGreaterThanOrEqual(startedAt);
  }
  expect(next.size).toBeGreaterThan(1);
});

test('any client can read a record as a structured CloudEvent, keyed by its stream', async () => {
  const { bus } = await startService(address, { topics: [] });
  await bus.publish(events, [progress(7)]);
  const consumer = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING }).consumer({
    groupId: 'outsider',
    maxWaitTimeInMs: 100,
  });
  const read = gate();
  await consumer.subscribe({ topics: [events], fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => read.open(message) });
  const { key, value, headers } = await read.opened;
  await consumer.disconnect();
  expect([`${key}`, JSON.parse(value), `${headers['content-type']}`]).toEqual([
    'east/ConfigMap',
    progress(7),
    'application/cloudevents+json; charset=UTF-8',
  ]);
});

test('a batch is committed only after its handler succeeds, and the next member gets the rest', async () => {
  const handle = ({ messages }) => {
    if (messages[0].data.number === 1) throw new TypeError('a bug');
  };
  const first = await startService(address, { handle });
  await first.bus.publish(events, [progress(0)]);
  await first.received(1);
  await first.bus.publish(events, [progress(1), progress(2)]);
  await until('retries', () => first.batches.length >= 4);
  expect(first.batches.slice(1, 4).map(({ messages }) => numbersOf(messages))).toEqual(Array(3).fill([1, 2]));
  await first.close();
  expect(await committed(address, first.id)).toBe(1);

  const second = await startService(address, { id: first.id });
  await second.received(2);
  expect(numbersOf(second.messages())).toEqual([1, 2]);
  await until('the commit', async () => (await committed(address, first.id)) === 3);
});

test('a batch that is stuck holds up only its own partition, which then goes on in order', async () => {
  const freed = gate();
  const service = await startService(address, {
    handle: ({ messages }) => messages[0].data.kind === 'Pod' && freed.opened,
  });
  const numbers = (kind) => numbersOf(service.messages().filter(({ data }) => data.kind === kind));
  await service.bus.publish(events, [progress(0, 'Pod')]);
  await until('the batch', () => service.batches.length === 1);
  for (const number of [1, 2]) {
    await service.bus.publish(events, [progress(number, 'Pod'), progress(number, 'Secret')]);
    await service.received(number);
  }
  expect([numbers('Pod'), numbers('Secret')]).toEqual([[], [1, 2]]);
  freed.open();
  await until('the commits', async () => (await committed(address, service.id)) === 5);
  expect(numbers('Pod')).toEqual([0, 1, 2]);
});

test('a heartbeat waits for no list, and a partition that is stuck is read only a little ahead', async () => {
  const freed = gate();
  const handle = ({ position }) => position.topic === events && freed.opened;
  const service = await startService(address, { topics: [events, heartbeats], handle });
  const beat = () =>
    service.bus.publish(heartbeats, [message('dev.gleaner.cluster.heartbeat', 0, { cluster: 'east', watcher: 'w' })]);
  await Promise.all([beat(), service.bus.publish(events, [progress(0)])]);
  await until('the batches', () => service.batches.length === 2);
  const list = range(20).map((n) => carrying(n + 1, noise(450_000)));
  const [listed, beaten] = [service.bus.publish(events, list).then(() => 'list'), beat().then(() => 'heartbeat')];
  expect(await Promise.race([listed, beaten])).toBe('heartbeat');
  await listed;
  await beat();
  await service.received(3);
  freed.open();
  await service.received(24);
  expect(numbersOf(service.messages().slice(3))).toEqual(range(21));
  const [, ahead] = service.batches.filter(({ position }) => position.topic === events);
  expect(ahead.messages.length).toBeLessThanOrEqual(8);
});

test('a handler can ask what its partition holds, and have it read again from an offset', async () => {
  let extent;
  const handle = async ({ position, reader }) => {
    if (position.firstOffset !== '3' || extent) return;
    extent = { readFrom: reader.readFrom, ...(await reader.readExtent()) };
    reader.seek(extent.start);
  };
  const service = await startService(address, { handle });
  await service.bus.publish(events, [progress(0), progress(1), progress(2)]);
  await service.received(3);
  const partitions = [{ partition: service.batches[0].position.partition, offset: '1' }];
  await withClient(address, 'admin', async (admin) => {
    await admin.fetchTopicOffsets(events);
    await admin.deleteTopicRecords({ topic: events, partitions });
  });
  await service.bus.publish(events, [progress(3)]);
  await service.received(7);
  expect(extent).toEqual({ readFrom: '3', start: '1', end: '4' });
  expect(numbersOf(service.messages())).toEqual([0, 1, 2, 3, 1, 2, 3]);
});

test('a group that does not commit reads from the beginning each time', async () => {
  const options = { topics: [control], id: 'throwaway', commit: false };
  const first = await startService(address, options);
  for (const [index, revision] of ['a', 'b'].entries()) {
    await first.bus.publish(control, [policies(revision)]);
    await first.received(index + 1);
  }
  await first.close();
  const second = await startService(address, options);
  await second.received(2);
  for (const service of [first, second])
    expect(service.messages().map(({ data }) => data.revision)).toEqual(['a', 'b']);
});

test('unreadable messages are set aside, and committed with the rest', async () => {
  const service = await startService(address);
  await service.ready();
  const values = [null, 'hunter2', JSON.stringify(command('hunter2')), JSON.stringify(progress(0))];
  const messages = values.map((value) => ({ key: 'k', value }));
  await withClient(address, 'producer', (producer) => producer.send({ topic: events, messages }));
  await until('the commit', async () => (await committed(address, service.id)) === 4);
  expect(service.messages()).toEqual([progress(0)]);
  const unreadable = service.batches.flatMap((batch) => batch.unreadable);
  expect(unreadable.map(({ offset }) => offset)).toEqual(['0', '1', '2']);
  expect(JSON.stringify([unreadable, service.logged.entries])).not.toContain('hunter2');
});

test('a handler that outlasts the session timeout keeps its place in the group', async () => {
  const service = await startService(address, { handle: () => sleep(8000) });
  await service.bus.publish(events, [progress(0)]);
  await service.received(1);
  expect(service.bus.waitingFor()).toBeUndefined();
  await until('the commit', async () => (await committed(address, service.id)) === 1);
  expect(service.batches).toHaveLength(1);
});

test('two members of a group share the partitions, and one takes over when the other leaves', async () => {
  const kinds = range(40).map((index) => `Kind${index}`);
  const one = await startService(address);
  await one.ready();
  const two = await startService(address, { id: one.id });
  await until('a settled group', () =>
    withClient(address, 'admin', async (admin) => {
      const [{ state, members }] = (await admin.describeGroups([one.id])).groups;
      return state === 'Stable' && members.length === 2;
    }),
  );
  const round = (number) =>
    one.bus.publish(
      events,
      kinds.map((kind) => progress(number, kind)),
    );
  await round(0);
  await until('the commits', async () => (await committed(address, one.id)) === 40);
  const [toOne, toTwo] = [one.messages().length, two.messages().length];
  expect([toOne + toTwo, toOne > 0, toTwo > 0]).toEqual([40, true, true]);
  await two.close();
  await round(1);
  await one.received(toOne + 40);
  expect(numbersOf(one.messages().slice(toOne))).toEqual(Array(40).fill(1));
});

test('a call larger than a request is split, and a message that is too large fails only its own call', async () => {
  const service = await startService(address);
  const publish = (...messages) => service.bus.publish(events, messages);
  const outcomes = await Promise.allSettled([
    publish(...range(8).map((number) => carrying(number, noise(300_000)))),
    publish(progress(100), carrying(101, noise(1_200_000))),
    publish(carrying(8, 'a'.repeat(3_000_000))),
  ]);
  expect(outcomes.map(({ reason }) => reason?.message)).toEqual([
    undefined,
    expect.stringContaining('too large'),
    undefined,
  ]);
  await service.received(9);
  expect(numbersOf(service.messages())).toEqual(range(9));
});

test("a message over the topic's own limit fails only its own call", async () => {
  const configEntries = [{ name: 'max.message.bytes', value: '20000' }];
  await withClient(address, 'admin', async (admin) => {
    await admin.createTopics({ topics: [{ topic: events, configEntries }], waitForLeaders: false });
  });
  const service = await startService(address);
  const messages = [progress(0), carrying(100, noise(50_000)), progress(1)];
  const outcomes = await Promise.allSettled(messages.map((message) => service.bus.publish(events, [message])));
  expect(outcomes.map(({ reason }) => reason?.message)).toEqual([
    undefined,
    expect.stringContaining('Kafka refused'),
    undefined,
  ]);
  await service.received(2);
  expect(numbersOf(service.messages())).toEqual([0, 1]);
});
