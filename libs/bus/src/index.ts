export * from './bus.js';
export * from './in-process-bus.js';
export * from './kafka/kafka-bus.js';
export * from './nest-logger.js';
export * from './kafka/access.js';
export { type KafkaAccess, type KafkaSettings, nameIn } from './kafka/options.js';
export * from './kafka/read-topic.js';
