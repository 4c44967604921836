import type { Option } from 'commander';
import { repeatable, setting } from '../options.js';

export const kafkaOptions = (required: boolean): Option[] => [
  repeatable(setting('--brokers <host:port,…>', 'Kafka'), true).makeOptionMandatory(required),
];

export const databaseOptions = (required: boolean): Option[] => [
  setting('--database-url <url>', 'Postgres, as postgres://USER@HOST/DATABASE').makeOptionMandatory(required),
];
