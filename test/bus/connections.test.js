import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { jest } from '@jest/globals';
import kafkajs from 'kafkajs';
import { KafkaBus, kafkaAccess, readTopic } from '#bus';
import { TOPICS, UserError, message } from '#contracts';
import { followFile } from '#runtime';
import { cleanEnv, closeAll, freePort, startKafka, startProxy, until } from '../lab/index.js';
import { closeServices, startService, withClient } from '../support/bus-services.js';
import { command, gate, numbersOf, policies, progress, range, recordingLog } from '../support/bus.js';
import { certificateAuthority } from '../support/certificate.js';
import { GLEANER, execute } from '../support/command.js';
import { fakeDns, fileOf } from '../support/files.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;
const { events, commands, control } = TOPICS;
const [PASSWORD, WRONG] = ['open-sesame', 'shut-sesame'];
const [authority, stranger] = [certificateAuthority('ours'), certificateAuthority('theirs')];
const [client, impostor] = [authority.issue('gleaner'), stranger.issue('gleaner')];
const POLICIES = policies('a');
let kafka;
let prefixes = 0;

beforeAll(async () => {
  const { cert, key } = authority.issue('broker');
  const login = (module, options = '') => `org.apache.kafka.common.security.${module} required ${options};`;
  const plain = login('plain.PlainLoginModule', `user_gleaner="${PASSWORD}"`);
  kafka = await startKafka({
    listeners: { TLS: 'SSL', MUTUAL: 'SSL', LOGIN: 'SASL_SSL', BARE: 'SASL_PLAINTEXT' },
    scram: { gleaner: PASSWORD, watcher: PASSWORD },
    settings: {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': fileOf(key + cert),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': fileOf(authority.cert),
      'listener.name.mutual.ssl.client.auth': 'required',
      'listener.name.login.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.login.plain.sasl.jaas.config': plain,
      'listener.name.login.scram-sha-256.sasl.jaas.config': login('scram.ScramLoginModule'),
      'listener.name.login.scram-sha-512.sasl.jaas.config': login('scram.ScramLoginModule'),
      'listener.name.bare.sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.bare.plain.sasl.jaas.config': plain,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:gleaner;User:CN=gleaner',
    },
  });
  await until('a coordinator', () => asAdmin((admin) => admin.fetchOffsets({ groupId: 'none' })), 120_000);
});
afterEach(async () => {
  await closeServices();
  jest.restoreAllMocks();
});
afterAll(closeAll);

const asAdmin = (use) => withClient(kafka.address, 'admin', use);
const tls = (ca = authority) => ({ kafkaCa: fileOf(ca.cert) });
const mutual = ({ cert, key }) => ({ ...tls(), kafkaCert: fileOf(cert), kafkaKey: fileOf(key) });
const sasl = (kafkaSasl, password = PASSWORD) => ({
  kafkaSasl,
  kafkaUsername: 'gleaner',
  kafkaPassword: () => password,
});
const at = (listener, settings) => ({
  brokers: [kafka.addresses[listener] ?? kafka.address],
  topicPrefix: `p${++prefixes}`,
  ...settings,
});
const troubles = ({ logged }) => logged.at('warn').map(({ msg, error }) => `${msg} ${error ?? ''}`);
const warned = (service, pattern) => until(`${pattern}`, () => troubles(service).some((line) => pattern.test(line)));

async function start(settings, options) {
  const logged = recordingLog();
  const access = await kafkaAccess(settings, 'test', logged.log);
  return { access, ...(await startService(settings.brokers, { id: 'gleaner-planner', ...options, access, logged })) };
}

/** The message with which start-up fails. No secret is in it, or in the log. */
async function refusal(settings, patienceMs) {
  const { log, entries } = recordingLog();
  const error = await kafkaAccess(settings, 'test', log, undefined, patienceMs).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(JSON.stringify([error.message, entries])).not.toMatch(/sesame|PRIVATE KEY/);
  return error.message;
}

const createTopic = (topic, numPartitions, settings = {}) =>
  asAdmin(async (admin) => {
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
    await admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false });
    await until(topic, () => admin.fetchTopicOffsets(topic));
  });

test.each([
  ['TLS', 'TLS', () => tls()],
  ['a client certificate', 'MUTUAL', () => mutual(client)],
  ['PLAIN', 'LOGIN', () => ({ ...tls(), ...sasl('plain') })],
  ['SCRAM-SHA-256', 'LOGIN', () => ({ ...tls(), ...sasl('scram-sha-256') })],
  ['SCRAM-SHA-512', 'LOGIN', () => ({ ...tls(), ...sasl('scram-sha-512') })],
])('messages travel with %s', async (_, listener, settings) => {
  const service = await start(at(listener, settings()), { topics: [control] });
  await service.bus.publish(control, [POLICIES]);
  await service.received(1);
  expect([service.messages(), troubles(service)]).toEqual([[POLICIES], []]);
  expect(JSON.stringify(service.logged.entries)).not.toMatch(/sesame|PRIVATE KEY/);
});

test('PLAIN without TLS works, with a warning', async () => {
  const service = await start(at('BARE', sasl('plain')), { topics: [] });
  await service.bus.publish(control, [POLICIES]);
  expect(troubles(service)).toEqual([expect.stringMatching(/in the clear; add --kafka-tls/)]);
});

test('each wrong setting fails at start-up, by its name', async () => {
  const web = createServer().listen(await freePort(), '127.0.0.1');
  await once(web.unref(), 'listening');
  fakeDns(() => true);
  const cases = [
    [at('LOGIN', { ...tls(), ...sasl('plain', WRONG) }), /refused the login.*GLEANER_KAFKA_PASSWORD/],
    [at('LOGIN', { ...tls(), ...sasl('scram-sha-512', WRONG) }), /refused the login.*GLEANER_KAFKA_PASSWORD/],
    [at('LOGIN', tls()), /wants a login; use --kafka-sasl .*scram-sha-512/],
    [at('BARE', sasl('scram-sha-256')), /does not offer scram-sha-256; use --kafka-sasl plain$/],
    [at('TLS', { ...tls(), ...sasl('plain') }), /takes no SASL; drop --kafka-sasl/],
    [at('TLS'), /speaks TLS; add --kafka-tls/],
    [at('PLAINTEXT', tls()), /does not speak TLS; drop --kafka-tls/],
    [at('TLS', tls(stranger)), /check --kafka-ca/],
    [at('TLS', { kafkaTls: true }), /check --kafka-ca/],
    [at('MUTUAL', tls()), /--kafka-cert/],
    [at('MUTUAL', mutual(impostor)), /--kafka-cert/],
    [{ ...tls(), brokers: [kafka.addresses.TLS.replace('127.0.0.1', 'other.test')] }, /give --brokers a name/],
    [{ brokers: [`127.0.0.1:${web.address().port}`] }, /does not answer as Kafka does; check --brokers/],
  ];
  const messages = await Promise.all(cases.map(([settings]) => refusal(settings)));
  web.close();
  expect(messages).toEqual(cases.map(([, pattern]) => expect.stringMatching(pattern)));
});

test('a broker that is away is no fault of the settings, also behind a proxy that drops connections', async () => {
  const proxy = await startProxy(kafka.port);
  proxy.refuse();
  const away = [proxy.address, `127.0.0.1:${await freePort()}`].flatMap((broker) =>
    [{}, { ...tls(), ...sasl('plain') }].map((settings) => ({ ...settings, brokers: [broker] })),
  );
  const accesses = await Promise.all(away.map((settings) => kafkaAccess(settings, 'test', recordingLog().log)));
  expect(accesses.map(({ brokers }) => brokers)).toEqual(away.map(({ brokers }) => brokers));
});

test('a name that does not resolve is waited for, but not for ever', async () => {
  const { log, at: level } = recordingLog();
  fakeDns((name) => name === 'late.test' && level('warn').length > 0);
  expect(await refusal({ brokers: ['never.test:9092'] }, 1)).toBe('cannot resolve never.test:9092; check --brokers');
  await kafkaAccess({ brokers: [`late.test:${kafka.port}`] }, 'test', log);
  expect(level('warn').map(({ msg }) => msg)).toEqual([expect.stringMatching(/--brokers.*20 seconds/)]);
});

test.each([
  ['password', /GLEANER_KAFKA_PASSWORD/],
  ['certificate', /--kafka-ca/],
])('a %s file is read for each connection, and a bad one is not fatal once started', async (what, setting) => {
  const [good, bad] = what === 'password' ? [PASSWORD, WRONG] : [authority.cert, stranger.cert];
  const path = fileOf(good);
  const rotated = what === 'password' ? { kafkaPassword: followFile({ setting: 'FILE', path }) } : { kafkaCa: path };
  const service = await start(at('LOGIN', { ...tls(), ...sasl('scram-sha-256'), ...rotated }), { topics: [] });
  await service.ready();
  writeFileSync(path, bad);
  const published = service.bus.publish(control, [POLICIES]);
  await warned(service, setting);
  writeFileSync(path, good);
  await published;
  expect(JSON.stringify(service.logged.entries)).not.toContain('sesame');
});

test('two prefixes on one broker do not meet, and replay reads its own', async () => {
  const pair = await Promise.all(['blue', 'blue.green'].map((topicPrefix) => start(at('PLAINTEXT', { topicPrefix }))));
  for (const [number, { bus }] of pair.entries()) await bus.publish(events, [progress(number)]);
  for (const [number, service] of pair.entries()) {
    await service.received(1);
    const read = [];
    await readTopic(service.access, events, {}, ({ messages }) => void read.push(...messages));
    expect([numbersOf(service.messages()), numbersOf(read)]).toEqual([[number], [number]]);
    expect(service.batches[0].position.topic).toBe(events);
  }
  const names = await asAdmin(async (admin) => [
    ...(await admin.listTopics()),
    ...(await admin.listGroups()).groups.map(({ groupId }) => groupId),
  ]);
  expect(names).toEqual(
    expect.arrayContaining(['blue.events', 'blue.green.events', 'blue-planner', 'blue.green-planner']),
  );
  expect(names.filter((name) => name.startsWith('gleaner'))).toEqual([]);
});

const allow = (resourceType, resourceName, operation) => ({
  resourceType: AclResourceTypes[resourceType],
  resourceName,
  resourcePatternType: ResourcePatternTypes[resourceType === 'GROUP' ? 'PREFIXED' : 'LITERAL'],
  principal: 'User:watcher',
  host: '*',
  operation: AclOperationTypes[operation],
  permissionType: AclPermissionTypes.ALLOW,
});

test("a watcher needs only the listed ACLs, and waits for someone else's topics", async () => {
  const acl = [allow('TOPIC', 'own.events', 'WRITE'), allow('TOPIC', 'own.control', 'READ')];
  await asAdmin((admin) => admin.createAcls({ acl }));
  const settings = { ...tls(), ...sasl('scram-sha-512'), kafkaUsername: 'watcher', topicPrefix: 'own' };
  const watcher = await start(at('LOGIN', settings), { topics: [control], id: 'gleaner-watcher-1', commit: false });
  await warned(watcher, /neither see nor create own\.control.*--topic-prefix/);

  await createTopic('own.events', 5);
  await createTopic('own.control', 3, { 'cleanup.policy': 'compact' });
  await warned(watcher, /allow Read on the groups/);
  await asAdmin((admin) => admin.createAcls({ acl: [allow('GROUP', 'own-watcher-', 'READ')] }));
  const planner = await start(at('PLAINTEXT', { topicPrefix: 'own' }));
  await Promise.all([planner.bus.publish(control, [POLICIES]), watcher.bus.publish(events, [progress(0)])]);
  await Promise.all([watcher.received(1), planner.received(1), watcher.ready()]);
  expect([watcher.messages(), planner.messages()]).toEqual([[POLICIES], [progress(0)]]);
  expect(watcher.logged.at('info').map(({ msg }) => msg)).toContainEqual(expect.stringMatching(/DescribeConfigs/));
});

test('a topic whose settings would break Gleaner is refused, and a doubtful one warned of once', async () => {
  await createTopic('a.events', 1, { 'cleanup.policy': 'compact' });
  await createTopic('b.control', 1, { 'cleanup.policy': 'compact', 'compression.type': 'zstd' });
  await createTopic('c.events', 1, { 'max.message.bytes': '20000' });
  const under = (topicPrefix) => at('PLAINTEXT', { topicPrefix });
  expect(await refusal(under('a'))).toMatch(/a\.events has cleanup.policy=compact.*; set it to delete$/);
  expect(await refusal(under('b'))).toMatch(/b\.control has compression.type=zstd.*; set it to producer$/);
  const service = await start(under('c'));
  await service.bus.publish(events, [progress(0)]);
  await service.received(1);
  expect(troubles(service)).toEqual([expect.stringMatching(/max.message.bytes=20000.*; set it to 1000000 or more/)]);
});

test('regrouping commits the batch in hand, and leaves the old group without a warning or a failed try', async () => {
  const slow = gate();
  const options = { topics: [commands], id: 'gleaner-old', handle: () => slow.opened };
  const service = await start(at('PLAINTEXT', { topicPrefix: 'moving' }), options);
  await service.bus.publish(commands, [command('one')]);
  await until('the handler', () => service.batches.length === 1);
  const logged = service.logged.entries.length;
  service.bus.regroup('gleaner-skipped');
  service.bus.regroup('gleaner-new');
  slow.open();
  // The new group starts from the beginning.
  await service.received(2);
  await asAdmin(async (admin) => {
    const { groups } = await admin.describeGroups(['moving-old', 'moving-skipped', 'moving-new']);
    const members = Object.fromEntries(groups.map(({ groupId, members }) => [groupId, members.length]));
    expect(members).toEqual({ 'moving-old': 0, 'moving-skipped': 0, 'moving-new': 1 });
    const [{ partitions }] = await admin.fetchOffsets({ groupId: 'moving-old', topics: ['moving.commands'] });
    expect(partitions.map(({ offset }) => offset)).toContain('1');
  });
  await service.ready();
  expect(service.logged.entries.slice(logged).filter(({ context }) => !context)).toEqual([]);
});

describe("an executor fetches its own clusters' commands", () => {
  const commandIn = (number) => message('dev.gleaner.command.delete', 0, { cluster: `${number}`, plan: 'p', uids: [] });
  const fetched = (service) =>
    service
      .messages()
      .map(({ data }) => Number(data.cluster))
      .sort((a, b) => a - b);
  const executor = (settings, clusterNumbers) =>
    start(settings, { topics: [commands], id: `gleaner-executor-${clusterNumbers.join('-')}`, clusterNumbers });
  async function send(topicPrefix, numbers) {
    const access = await kafkaAccess(at('PLAINTEXT', { topicPrefix }), 'test', recordingLog().log);
    const numberClusters = async (names) => new Map(names.map((name) => [name, Number(name)]));
    const bus = new KafkaBus({ ...access, group: { id: 'none' }, numberClusters });
    await bus.publish(commands, numbers.map(commandIn)).finally(() => bus.close());
  }

  test("and no others, once it has added partitions to the release's twelve", async () => {
    await createTopic('grown.commands', 12);
    const settings = at('PLAINTEXT', { topicPrefix: 'grown' });
    const [few, one] = [await executor(settings, [0, 1, 2]), await executor(settings, [14])];
    await Promise.all([few.ready(), one.ready()]);
    await send('grown', range(30));
    await Promise.all([few.received(3), one.received(1)]);
    expect([fetched(few), fetched(one)]).toEqual([[0, 1, 2], [14]]);

    one.bus.strategy.readCommandsOf([14, 20]);
    await one.received(2);
    expect(fetched(one).at(-1)).toBe(20);
  });

  test('and those that share their partitions, if it may not add any', async () => {
    await createTopic('fixed.commands', 12);
    const acl = [allow('TOPIC', 'fixed.commands', 'READ'), allow('GROUP', 'fixed-executor-', 'READ')];
    await asAdmin((admin) => admin.createAcls({ acl }));
    const login = { ...tls(), ...sasl('scram-sha-512'), kafkaUsername: 'watcher', topicPrefix: 'fixed' };
    const one = await executor(at('LOGIN', login), [14]);
    await send('fixed', range(30));
    await one.received(3);
    expect(fetched(one)).toEqual([2, 14, 26]);
    expect(one.logged.at('info').map(({ msg }) => msg)).toContainEqual(
      expect.stringMatching(/give fixed.commands 32 partitions/),
    );
  });
});

test('the command takes these settings from flags, variables and files, and prints no secret', async () => {
  const { bus } = await start(at('PLAINTEXT', { topicPrefix: 'cli' }), { topics: [] });
  await bus.publish(control, [POLICIES]);
  await bus.publish(events, [progress(0)]);
  const flags = ['--brokers', kafka.addresses.LOGIN, '--kafka-sasl', 'scram-sha-512', '--topic-prefix', 'cli'];
  const run = (args, password) =>
    execute([...GLEANER, ...args, ...flags], {
      env: cleanEnv({
        GLEANER_KAFKA_CA: fileOf(authority.cert),
        GLEANER_KAFKA_USERNAME: 'gleaner',
        GLEANER_KAFKA_PASSWORD_FILE: fileOf(`${password}\n`),
        GLEANER_DATABASE_URL_FILE: fileOf(`postgres://me:sesame@127.0.0.1:${kafka.port}/db\n`),
        GLEANER_TOKEN_FILE: fileOf('sesame'.repeat(8)),
        GLEANER_LOG_LEVEL: 'debug',
      }),
    });
  const replay = await run(['replay', '--from-kafka', '-o', 'json'], PASSWORD);
  expect(replay).toMatchObject({ status: 0, stdout: expect.stringContaining('"items"') });
  const planner = await run(['planner', '--listen', `127.0.0.1:${await freePort()}`], WRONG);
  expect(planner).toMatchObject({ status: 1, stderr: expect.stringMatching(/^gleaner: .*GLEANER_KAFKA_PASSWORD$/m) });
  const mistyped = await run(['watcher', '--kafka-password=sesame'], PASSWORD);
  expect(mistyped).toMatchObject({ status: 2, stderr: expect.stringContaining("unknown option '--kafka-password'") });
  expect(JSON.stringify([replay, planner, mistyped])).not.toContain('sesame');
});
