import type { Command } from 'commander';
import {
  brokers,
  clusterOptions,
  dataDir,
  databaseUrl,
  keepBackups,
  policyOptions,
  retentionOptions,
  serviceOptions,
} from '../options.js';
import { add } from './add.js';

export function addServices(root: Command): void {
  const services = () => import('../commands/services.js');
  root.commandsGroup('Run Gleaner:');
  add(
    root,
    'run',
    'watcher, planner and executor in one process',
    [
      ...clusterOptions(),
      ...policyOptions(),
      dataDir(),
      databaseUrl(),
      keepBackups(),
      ...retentionOptions(),
      ...serviceOptions(7420),
    ],
    async () => (await services()).run,
  );
  add(
    root,
    'watcher',
    'publish what happens in clusters to Kafka',
    [brokers(), ...clusterOptions(), ...serviceOptions(7421)],
    async () => (await services()).watcher,
  );
  add(
    root,
    'planner',
    'record owners, make plans and serve the API',
    [
      brokers(),
      databaseUrl().makeOptionMandatory(),
      ...policyOptions(),
      ...retentionOptions(),
      ...serviceOptions(7420),
    ],
    async () => (await services()).planner,
  );
  add(
    root,
    'executor',
    'back up, prove and delete',
    [brokers(), databaseUrl().makeOptionMandatory(), ...clusterOptions(), keepBackups(), ...serviceOptions(7422)],
    async () => (await services()).executor,
  );
}
