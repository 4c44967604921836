// Samples what a soak's processes and servers take up, and sets the servers up for its short retention.
import { readFileSync } from 'node:fs';
import kafkajs from 'kafkajs';
import { residentMiB } from '../bench/usage.js';
import { folderBytes, topicBytes } from '../lab/footprint.js';
import { KEEP_MS } from './retention.js';

const MIB = 2 ** 20;
const TICKS_A_SECOND = 100;
/** A crash makes Postgres forget how many rows are dead, so with its defaults it would never get to vacuum here. */
const AUTOVACUUM = { autovacuum_naptime: '15s', autovacuum_vacuum_scale_factor: 0.02 };

export async function vacuumSooner(postgres) {
  for (const [name, value] of Object.entries(AUTOVACUUM)) await postgres.query(`alter system set ${name} = '${value}'`);
  await postgres.query('select pg_reload_conf()');
}

/** As an operator would, once Gleaner has made its topics. Kafka replaces all of a topic's settings at once. */
export async function shortenTopics(kafka) {
  const admin = new kafkajs.Kafka({ brokers: [kafka.address], logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  const topics = (await admin.listTopics()).filter((name) => name.startsWith('gleaner.'));
  const described = await admin.describeConfigs({
    resources: topics.map((name) => ({ type: kafkajs.ConfigResourceTypes.TOPIC, name })),
  });
  const resources = described.resources.map(({ resourceType: type, resourceName: name, configEntries }) => {
    const own = configEntries.filter(({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG);
    const settings = Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
    Object.assign(settings, { 'retention.ms': String(KEEP_MS.kafka), 'segment.ms': String(KEEP_MS.kafka / 2) });
    return { type, name, configEntries: Object.entries(settings).map(([name, value]) => ({ name, value })) };
  });
  await admin.alterConfigs({ resources });
  await admin.disconnect();
}

async function readTables(postgres) {
  const tables = await postgres.query(`select tablename as name from pg_tables where schemaname = 'public'`);
  const each = ({ name }) =>
    `select '${name}' as name, count(*)::integer as rows, pg_total_relation_size('${name}')::float8 as bytes from ${name}`;
  return postgres.query(tables.map(each).join(' union all '));
}

/** Whatever is down has no value. */
async function unlessDown(read) {
  try {
    return await read();
  } catch {
    return undefined;
  }
}

/** Of the whole machine, since processes come and go. */
export function busySeconds() {
  const [user, nice, system] = readFileSync('/proc/stat', 'utf8').split(/\s+/, 4).slice(1).map(Number);
  return (user + nice + system) / TICKS_A_SECOND;
}

export async function sampleMemory({ processes }) {
  const memory = {};
  for (const [name, { pid }] of Object.entries(processes)) memory[name] = await unlessDown(() => residentMiB(pid));
  return memory;
}

/** `tables` has each one's MiB, and `pruner` the elected planner. */
export async function sampleDisk({ kafka, postgres, dataDir }) {
  if (!postgres) return { disk: { 'data folder': await unlessDown(() => folderBytes(dataDir) / MIB) } };
  const tables = await unlessDown(() => readTables(postgres));
  const byName = (valueOf) => tables && Object.fromEntries(tables.map((table) => [table.name, valueOf(table)]));
  const [lease] = (await unlessDown(() => postgres.query(`select holder from leases where job = 'prune'`))) ?? [];
  return {
    disk: {
      Postgres: tables?.reduce((all, { bytes }) => all + bytes / MIB, 0),
      Kafka: await unlessDown(() => topicBytes(kafka) / MIB),
    },
    rows: byName(({ rows }) => rows),
    tables: byName(({ bytes }) => bytes / MIB),
    pruner: lease?.holder,
  };
}
