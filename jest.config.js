import { availableParallelism } from 'node:os';

const common = {
  testRunner: '<rootDir>/test/runner/runner.cjs',
  transform: {},
  modulePathIgnorePatterns: ['<rootDir>/dist'],
};

// How each tier's paths begin.
const DB = ['libs/store/test/', 'libs/planning/test/'];
const UNIT = ['test/soak/', 'test/structure/', 'test/docs/links'];
const E2E = ['test/e2e/', 'test/console/', 'test/demo/', 'test/docs/', 'test/packs/', 'test/scan/'];
const SLOW = ['test/faults/', 'test/simulation/', 'test/upgrade/', 'test/e2e/packaging'];
// They run in a network namespace of their own, through `npm run test:controllers`.
const CONTROLLERS = ['test/controllers/'];

const tier = (displayName, paths, except, more) => ({
  ...common,
  displayName,
  testMatch: paths.map((path) => `<rootDir>/${path}${path.endsWith('/') ? '**/*' : ''}.test.js`),
  testPathIgnorePatterns: except.map((path) => `<rootDir>/${path}`),
  ...more,
});
const servers = { globalSetup: '<rootDir>/test/lab/global-setup.js' };

export default {
  testTimeout: 180_000,
  // One more than the cores, since many tests spend time waiting.
  maxWorkers: Math.min(availableParallelism() + 1, 4),
  // A new worker has to load Gleaner again, but a large one is slow to start children.
  workerIdleMemoryLimit: '1GB',
  testSequencer: '<rootDir>/test/lab/sequencer.js',
  projects: [
    // No build, no database and no server.
    tier('unit', ['{apps,libs}/*/test/', ...UNIT], DB),
    // SQL, on PGlite.
    tier('db', DB, [], { setupFilesAfterEnv: ['<rootDir>/test/lab/db-setup.js'] }),
    // Parts of Gleaner on real servers. A new folder of test/ belongs here unless it is named above.
    tier('integration', ['test/'], [...UNIT, ...E2E, ...SLOW, ...CONTROLLERS], servers),
    // The built command, as a user runs it.
    tier('e2e', E2E, [...UNIT, ...SLOW], servers),
    // Outages, the simulation, upgrades and installs.
    tier('slow', SLOW, [], servers),
  ],
};
