export * from './channel.js';
export * from './courier.js';
export * from './events.js';
export * from './notifying.module.js';
export * from './settings.js';
export * from './webhook.js';
