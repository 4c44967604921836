export * from './address.js';
export * from './application.js';
export * from './certificate.js';
export * from './database.js';
export * from './host.js';
