export { type ListenSettings, addressOf, checkAddress, isLoopback, parseAddress } from './address.js';
export { type Service, createApplication, serve } from './application.js';
export { ServingCertificate } from './certificate.js';
export { type ConsoleSettings, consoleUrlOf, plainUrl } from './console-url.js';
export { HealthModule } from './health/health.module.js';
export { BusModule } from './modules/bus.module.js';
export { KubeModule } from './modules/kube.module.js';
export { RuntimeModule } from './modules/runtime.module.js';
