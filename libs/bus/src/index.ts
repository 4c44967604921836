export * from './bus.js';
export * from './in-process-bus.js';
export * from './kafka/kafka-bus.js';
export * from './nest-logger.js';
