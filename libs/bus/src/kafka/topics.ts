import type { Admin, ITopicConfig } from 'kafkajs';
import { type Topic, TOPICS, UserError, messageOf } from '#contracts';
import { type Log, sleep } from '#runtime';
import { type KafkaError, kafkajs, rootCause } from './kafkajs.js';
import { type KafkaAccess, nameIn } from './options.js';
import type { Session } from './session.js';
import { problemsWith } from './topic-settings.js';

/** Any count works. Gleaner never changes it, since a stream's key would move to another partition. */
const PARTITIONS = 12;
const COMMANDS_KEPT_MS = 24 * 60 * 60 * 1000;
const LEADER_POLLS = 40;
const LEADER_POLL_MS = 50;
const FORBIDDEN = /_AUTHORIZATION_FAILED$|^POLICY_VIOLATION$/;
const SETTING_REFUSED = /^(INVALID_CONFIG|INVALID_REQUEST|POLICY_VIOLATION)$/;

const define = (topic: Topic, numPartitions: number, settings: Record<string, string>): ITopicConfig => ({
  topic,
  numPartitions,
  // The broker's default.
  replicationFactor: -1,
  // kafkajs reads only gzip, so the broker must not compress with a codec of its own.
  configEntries: Object.entries({ ...settings, 'compression.type': 'producer' }).map(([name, value]) => ({
    name,
    value,
  })),
});

const DEFINITIONS = [
  define(TOPICS.events, PARTITIONS, { 'cleanup.policy': 'delete' }),
  define(TOPICS.heartbeats, 1, { 'cleanup.policy': 'delete' }),
  define(TOPICS.commands, PARTITIONS, { 'cleanup.policy': 'delete', 'retention.ms': String(COMMANDS_KEPT_MS) }),
  define(TOPICS.control, 1, { 'cleanup.policy': 'compact' }),
];

/** Leaders take up new partitions a moment later. A request sent before that is stored in part, and then repeated. */
async function untilServed(admin: Admin, topics: ITopicConfig[], signal: AbortSignal): Promise<void> {
  for (let polls = 1; ; polls++) {
    try {
      for (const { topic } of topics) await admin.fetchTopicOffsets(topic);
      return;
    } catch (error) {
      if (polls === LEADER_POLLS || signal.aborted) throw error;
      await sleep(LEADER_POLL_MS, signal);
    }
  }
}

const logged = new WeakMap<Log, Set<string>>();

/** Every new session checks its topics again, and would repeat these messages. */
function logOnce(log: Log, level: 'info' | 'warn', text: string): void {
  const texts = logged.get(log) ?? new Set();
  if (!texts.has(text)) log[level]({}, text);
  logged.set(log, texts.add(text));
}

/** Reading a topic's settings needs a separate permission, which is optional. */
async function settingsOf(admin: Admin, name: string, log: Log): Promise<Map<string, string>> {
  try {
    const resources = [{ type: kafkajs().ConfigResourceTypes.TOPIC, name }];
    const described = await admin.describeConfigs({ resources, includeSynonyms: false });
    return new Map(described.resources[0]?.configEntries.map((each) => [each.configName, each.configValue]));
  } catch (error) {
    const { type } = rootCause(error);
    if (type === undefined) throw error;
    if (FORBIDDEN.test(type))
      logOnce(log, 'info', `the settings of the topic ${name} go unchecked without the right DescribeConfigs`);
    return new Map();
  }
}

/** Checks the topics that this user can see, and returns the missing ones. */
async function inspect(admin: Admin, access: KafkaAccess, topics: readonly Topic[]): Promise<Topic[]> {
  const present = await admin.listTopics();
  const missing = topics.filter((topic) => !present.includes(nameIn(access, topic)));
  for (const topic of topics.filter((each) => !missing.includes(each))) {
    const name = nameIn(access, topic);
    for (const { isFatal, text } of problemsWith(topic, name, await settingsOf(admin, name, access.log))) {
      if (isFatal) throw new UserError(text);
      logOnce(access.log, 'warn', text);
    }
  }
  return missing;
}

/** Gives the broker's refusal, if there is one. */
async function tryCreating(admin: Admin, topic: ITopicConfig): Promise<KafkaError | undefined> {
  try {
    // "Already exists" is no error to kafkajs, but its own wait for leaders fails on a topic not yet known.
    await admin.createTopics({ topics: [topic], waitForLeaders: false });
    return undefined;
  } catch (error) {
    const cause = rootCause(error);
    if (FORBIDDEN.test(cause.type ?? '') || SETTING_REFUSED.test(cause.type ?? '')) return cause;
    throw error;
  }
}

/** Every way to leave out some of the entries, those that leave out the fewest first. */
function subsetsOf<Entry>(entries: readonly Entry[]): Entry[][] {
  const all = entries.reduceRight<Entry[][]>((rest, entry) => [...rest.map((each) => [entry, ...each]), ...rest], [[]]);
  return all.sort((a, b) => b.length - a.length);
}

/**
 * A managed Kafka may lock a setting and refuse a topic that names it, without saying which. So each subset is tried.
 */
async function create(admin: Admin, definition: ITopicConfig, log: Log): Promise<void> {
  const { topic, configEntries: wanted = [] } = definition;
  let refusal: KafkaError | undefined;
  for (const configEntries of subsetsOf(wanted)) {
    refusal = await tryCreating(admin, { ...definition, configEntries });
    if (!refusal) {
      const left = wanted.filter((each) => !configEntries.includes(each)).map(({ name, value }) => `${name}=${value}`);
      if (left.length > 0) log.info({}, `Kafka refused ${left.join(' and ')}, so ${topic} was created without that`);
      return;
    }
    if (!SETTING_REFUSED.test(refusal.type ?? '')) break;
  }
  throw new UserError(
    `Gleaner can neither see nor create ${topic} (${messageOf(refusal)}); have it created, or check the ACLs and --topic-prefix`,
  );
}

async function withAdmin(session: Session, work: (admin: Admin) => Promise<unknown>): Promise<void> {
  const admin = session.kafka.admin();
  await admin.connect();
  await work(admin);
  await admin.disconnect();
}

/** Throws a `UserError` if one of the topics that exist has a setting that would break Gleaner. */
export const checkTopics = (session: Session): Promise<void> =>
  withAdmin(session, (admin) => inspect(admin, session.access, Object.values(TOPICS)));

/**
 * Checks these topics and creates the missing ones, as another service may be doing too. It asks for no others, since
 * a service may have permissions on its own topics only.
 */
export const ensureTopics = (session: Session, topics: readonly Topic[]): Promise<void> =>
  withAdmin(session, async (admin) => {
    const { access, signal } = session;
    const missing = await inspect(admin, access, topics);
    if (missing.length === 0) return;
    const definitions = DEFINITIONS.filter(({ topic }) => missing.includes(topic as Topic)).map((definition) => ({
      ...definition,
      topic: nameIn(access, definition.topic),
    }));
    for (const definition of definitions) await create(admin, definition, access.log);
    await untilServed(admin, definitions, signal);
    // What was left out has the broker's default, which may be unsuitable.
    await inspect(admin, access, missing);
  });
