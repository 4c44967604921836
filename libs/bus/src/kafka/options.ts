import { type Topic, UsageError } from '#contracts';
import { type Log, type Secret, type TlsMaterial, followTlsFiles } from '#runtime';

/** What the logical names of topics and groups begin with. */
const DEFAULT_PREFIX = 'gleaner';
const LONGEST_PREFIX = 100;

export type SaslMechanism = 'plain' | 'scram-sha-256' | 'scram-sha-512';

export interface KafkaAccess {
  /** Each is `HOST:PORT`. */
  readonly brokers: readonly string[];
  readonly clientId: string;
  readonly log: Log;
  readonly prefix?: string;
  /** Called for each connection. Absent without TLS. */
  readonly tls?: () => TlsMaterial;
  readonly sasl?: { readonly mechanism: SaslMechanism; readonly username: string; readonly password: Secret };
}

/** The flags and secrets that say how to reach Kafka. */
export interface KafkaSettings {
  readonly brokers: readonly string[];
  readonly topicPrefix?: string;
  readonly kafkaTls?: boolean;
  readonly kafkaCa?: string;
  readonly kafkaCert?: string;
  readonly kafkaKey?: string;
  readonly kafkaSasl?: SaslMechanism;
  readonly kafkaUsername?: string;
  readonly kafkaPassword?: Secret;
}

export interface KafkaBusOptions extends KafkaAccess {
  /** Without `commit`, the group starts from the beginning each time that it joins, also after an outage. */
  readonly group: { readonly id: string; readonly commit: boolean };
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

/** Checks all that can be checked without a broker. */
export function accessOf(settings: KafkaSettings, clientId: string, log: Log): KafkaAccess {
  const { brokers, topicPrefix: prefix = DEFAULT_PREFIX } = settings;
  checkBrokers(brokers);
  if (!/^[a-z\d][\w.-]*$/i.test(prefix) || prefix.length > LONGEST_PREFIX)
    throw new UsageError(
      `--topic-prefix takes up to ${LONGEST_PREFIX} letters, digits, dots, dashes and underscores; start it with a letter or a digit`,
    );
  return { brokers, clientId, log, prefix, tls: tlsOf(settings), sasl: saslOf(settings) };
}
