export { type Batch, Bus, type Extent, type PartitionReader, type Position } from './bus.js';
export { objectsIn } from './handlers.js';
export { InProcessBus } from './in-process-bus.js';
export { kafkaAccess } from './kafka/access.js';
export { KafkaBus } from './kafka/kafka-bus.js';
export { type KafkaAccess, type KafkaSettings, nameIn } from './kafka/options.js';
export { type Start, readTopic } from './kafka/read-topic.js';
export { nestLogger } from './nest-logger.js';
