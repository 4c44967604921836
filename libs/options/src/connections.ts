import type { Option } from 'commander';
import { repeatable, setting } from './options.js';

export const kafkaOptions = (required: boolean): Option[] => [
  repeatable(setting('--brokers <host:port,…>', 'Kafka'), true).makeOptionMandatory(required),
  setting('--topic-prefix <prefix>', 'what the names of topics and consumer groups start with').default('gleaner'),
  setting('--kafka-tls', 'reach Kafka over TLS'),
  setting('--kafka-ca <file>', "the brokers' authority, in PEM; implies TLS (default: the public ones)"),
  setting('--kafka-cert <file>', 'a client certificate, in PEM; implies TLS'),
  setting('--kafka-key <file>', 'its key, in PEM'),
  setting('--kafka-sasl <mechanism>', 'how to log in').choices([
    'plain',
    'scram-sha-256',
    'scram-sha-512',
    'oauthbearer',
  ]),
  setting('--kafka-username <name>', 'who logs in; the password is GLEANER_KAFKA_PASSWORD'),
  setting(
    '--kafka-token-url <url>',
    'for oauthbearer: where that user and password get a token; or set GLEANER_KAFKA_TOKEN_FILE',
  ),
  setting('--kafka-token-scope <scope>', 'the scope to ask for there'),
  setting('--kafka-token-command <command>', 'for oauthbearer: a shell command that prints a token'),
  repeatable(setting('--kafka-sasl-extension <name=value>', 'for oauthbearer: sent with the token; repeatable')),
  setting('--kafka-request-timeout <duration>', 'how long a broker may take to answer (default: 10s)'),
  setting('--kafka-session-timeout <duration>', 'how long a silent service keeps its partitions (default: 6s)'),
];

export const databaseCa = (): Option =>
  setting('--database-ca <file>', "the server's authority, in PEM; sslmode then defaults to verify-full");

export const databaseOptions = (required: boolean): Option[] => [
  setting(
    '--database-url <url>',
    'Postgres, as postgres://USER@HOST/DATABASE?sslmode=MODE; the password is GLEANER_DATABASE_PASSWORD',
  ).makeOptionMandatory(required && !process.env.GLEANER_DATABASE_URL_FILE),
  databaseCa(),
];
