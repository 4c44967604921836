import type { Command, Option } from 'commander';
import {
  clusterOptions,
  dataDir,
  keepBackups,
  policyOptions,
  retentionOptions,
  serviceOptions,
  setting,
} from '../options.js';
import { accessOptions } from '../settings/access.js';
import { databaseOptions, kafkaOptions } from '../settings/connections.js';
import { eventOptions, webhookOptions } from '../settings/notifications.js';
import { add } from './add.js';

const planning = (): Option[] => [
  ...policyOptions(),
  setting('--policy-cluster <name>', 'also take the OwnershipPolicy objects of this cluster'),
  ...retentionOptions(),
  ...accessOptions(),
  ...webhookOptions(),
];
const executing = (): Option[] => [...clusterOptions(), keepBackups(), ...eventOptions()];

export function addServices(root: Command): void {
  const services = () => import('../commands/services.js');
  root.commandsGroup('Run Gleaner:');
  add(
    root,
    'run',
    'watcher, planner and executor in one process',
    [...executing(), ...planning(), dataDir(), ...databaseOptions(false), ...serviceOptions(7420)],
    async () => (await services()).run,
  );
  add(
    root,
    'watcher',
    'publish what happens in clusters to Kafka',
    [...kafkaOptions(true), ...clusterOptions(), ...serviceOptions(7421)],
    async () => (await services()).watcher,
  );
  add(
    root,
    'planner',
    'record owners, make plans and serve the API',
    [...kafkaOptions(true), ...databaseOptions(true), ...planning(), ...serviceOptions(7420)],
    async () => (await services()).planner,
  );
  add(
    root,
    'executor',
    'back up, prove and delete',
    [...kafkaOptions(true), ...databaseOptions(true), ...executing(), ...serviceOptions(7422)],
    async () => (await services()).executor,
  );
}
