import { type Topic, UsageError, formatDuration, parseDuration } from '#contracts';
import { type Log, type Secret, type TlsMaterial, followTlsFiles } from '#runtime';
import { type OAuthLogin, type OAuthSettings, oauthLoginOf, oauthSettingsIn } from './oauth.js';

/** What the logical names of topics and groups begin with. */
const DEFAULT_PREFIX = 'gleaner';
const LONGEST_PREFIX = 100;

/** A shorter timeout leaves no room for a broker's wait for its replicas, or for a late heartbeat. */
const SHORTEST_TIMEOUT_MS = 3000;
const LONGEST_TIMEOUT_MS = 600_000;

export interface KafkaTimeouts {
  readonly requestMs: number;
  /** How long the partitions of a killed service stay unread. */
  readonly sessionMs: number;
}

/** The session timeout is the shortest that a broker allows by default. */
const DEFAULT_TIMEOUTS: KafkaTimeouts = { requestMs: 10_000, sessionMs: 6000 };

export interface PasswordLogin {
  readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  readonly username: string;
  readonly password: Secret;
}
export type Login = PasswordLogin | OAuthLogin;

export interface KafkaAccess {
  /** Each is `HOST:PORT`. */
  readonly brokers: readonly string[];
  readonly clientId: string;
  readonly log: Log;
  readonly prefix?: string;
  /** Called for each connection. Absent without TLS. */
  readonly tls?: () => TlsMaterial;
  readonly sasl?: Login;
  readonly timeouts?: KafkaTimeouts;
}

export const timeoutsOf = ({ timeouts = DEFAULT_TIMEOUTS }: KafkaAccess): KafkaTimeouts => timeouts;

/** The flags and secrets that say how to reach Kafka. */
export interface KafkaSettings extends OAuthSettings {
  readonly brokers: readonly string[];
  readonly topicPrefix?: string;
  readonly kafkaTls?: boolean;
  readonly kafkaCa?: string;
  readonly kafkaCert?: string;
  readonly kafkaKey?: string;
  readonly kafkaSasl?: Login['mechanism'];
  readonly kafkaRequestTimeout?: string;
  readonly kafkaSessionTimeout?: string;
}

export interface KafkaBusOptions extends KafkaAccess {
  /** Without `commit`, the group starts from the beginning each time that it joins, also after an outage. */
  readonly group: { readonly id: string; readonly commit: boolean };
  /** For a publisher of commands. If it rejects, so does the `publish`. */
  readonly numberClusters?: (clusters: readonly string[]) => Promise<ReadonlyMap<string, number>>;
}

/** What Kafka calls a topic or a group. Outside this folder, only the logical names are known. */
export const nameIn = ({ prefix = DEFAULT_PREFIX }: Pick<KafkaAccess, 'prefix'>, logical: string): string =>
  logical.startsWith(DEFAULT_PREFIX) ? prefix + logical.slice(DEFAULT_PREFIX.length) : logical;

export const logicalTopic = (name: string): Topic => (DEFAULT_PREFIX + name.slice(name.lastIndexOf('.'))) as Topic;

/** kafkajs splits an address at its first colon, so an IPv6 address needs a name. */
export function checkBrokers(brokers: readonly string[]): void {
  const ports = brokers.map((broker) => Number(/^[\w.-]+:(\d+)$/.exec(broker)?.[1]));
  // The address is not repeated: a URL given by mistake may hold a password.
  if (ports.length === 0 || !ports.every((port) => port > 0 && port < 2 ** 16)) {
    throw new UsageError('--brokers takes HOST:PORT, with a host name or an IPv4 address, such as kafka:9092');
  }
}

function tlsOf({ kafkaTls, kafkaCa: ca, kafkaCert: cert, kafkaKey: key }: KafkaSettings): KafkaAccess['tls'] {
  if (!cert !== !key) throw new UsageError('--kafka-cert and --kafka-key go together; give both, or neither');
  if (!kafkaTls && !ca && !cert) return undefined;
  return followTlsFiles({
    ...(ca && { ca: { setting: '--kafka-ca', path: ca } }),
    ...(cert &&
      key && { client: { cert: { setting: '--kafka-cert', path: cert }, key: { setting: '--kafka-key', path: key } } }),
  });
}

function saslOf(settings: KafkaSettings): KafkaAccess['sasl'] {
  const { kafkaSasl: mechanism, kafkaUsername: username, kafkaPassword: password } = settings;
  if (mechanism === 'oauthbearer') return oauthLoginOf(settings);
  const [misplaced] = oauthSettingsIn(settings);
  if (misplaced) throw new UsageError(`${misplaced} is for --kafka-sasl oauthbearer; choose that, or drop it`);
  if (!mechanism) {
    if (!username && !password) return undefined;
    const given = username ? '--kafka-username' : 'GLEANER_KAFKA_PASSWORD';
    throw new UsageError(`${given} needs a mechanism; add --kafka-sasl plain, scram-sha-256 or scram-sha-512`);
  }
  if (!username) throw new UsageError('--kafka-sasl needs a user; add --kafka-username');
  if (!password)
    throw new UsageError('--kafka-sasl needs a password; set GLEANER_KAFKA_PASSWORD or GLEANER_KAFKA_PASSWORD_FILE');
  return { mechanism, username, password };
}

function timeoutIn(text: string | undefined, flag: string): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDuration(text) ?? 0;
  if (ms >= SHORTEST_TIMEOUT_MS && ms <= LONGEST_TIMEOUT_MS) return ms;
  const range = [SHORTEST_TIMEOUT_MS, LONGEST_TIMEOUT_MS].map(formatDuration).join(' to ');
  throw new UsageError(`${flag} takes a duration from ${range}, with its unit, such as 30s`);
}

/** Checks all that can be checked without a broker. */
export function accessOf(settings: KafkaSettings, clientId: string, log: Log): KafkaAccess {
  const { brokers, topicPrefix: prefix = DEFAULT_PREFIX } = settings;
  checkBrokers(brokers);
  if (!/^[a-z\d][\w.-]*$/i.test(prefix) || prefix.length > LONGEST_PREFIX)
    throw new UsageError(
      `--topic-prefix takes up to ${LONGEST_PREFIX} letters, digits, dots, dashes and underscores; start it with a letter or a digit`,
    );
  const timeouts = {
    requestMs: timeoutIn(settings.kafkaRequestTimeout, '--kafka-request-timeout') ?? DEFAULT_TIMEOUTS.requestMs,
    sessionMs: timeoutIn(settings.kafkaSessionTimeout, '--kafka-session-timeout') ?? DEFAULT_TIMEOUTS.sessionMs,
  };
  return { brokers, clientId, log, prefix, tls: tlsOf(settings), sasl: saslOf(settings), timeouts };
}
