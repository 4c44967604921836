export { accessOptions } from './access.js';
export { databaseCa, databaseOptions, kafkaOptions } from './connections.js';
export { type Definition, addCommand } from './definition.js';
export { eventOptions, webhookOptions } from './notifications.js';
export {
  cleanEnvironment,
  clusterOptions,
  dataDir,
  keepBackups,
  maxDatabaseSize,
  policyCluster,
  policyOptions,
  repeatable,
  retentionOptions,
  serviceOptions,
  setting,
  wholeNumber,
  withOptions,
} from './options.js';
export { createProgram, runProgram } from './program.js';
export { runApplication, serviceCommand } from './service.js';
