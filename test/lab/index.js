// Real, throwaway servers on loopback, for the tests, the demo and the benchmarks.
export { podSpec, workload } from './bodies.js';
export { startCluster, writeKubeconfig } from './cluster.js';
export { TOKENS } from './control-plane.js';
export { startKafka } from './kafka.js';
export { exists } from './objects.js';
export { startPgBouncer } from './pgbouncer.js';
export { freePort } from './ports.js';
export { startPostgres } from './postgres.js';
export { cleanEnv, startProcess } from './processes.js';
export { chromium, fetchAll, program } from './programs.js';
export { startProxy } from './proxy.js';
export { closeAll, tempDir } from './resources.js';
export { sleep, until } from './waiting.js';
