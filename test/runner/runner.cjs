// Runs a test file with jest-circus, as jest does by default, but loads it with Node instead of into a new sandbox.
// A sandbox would load Nest, TypeORM and all of Gleaner again for each file, which takes longer than most files' tests.
const { register } = require('node:module');
const { pathToFileURL } = require('node:url');
const runWithCircus = require('jest-circus/runner').default;

register('./hooks.js', pathToFileURL(__filename));
process.setSourceMapsEnabled(true);

/** jest-circus keeps the tests and listeners of one file, and expects to be loaded anew for the next. */
function loadCircus(path) {
  delete require.cache[path];
  delete globalThis[Symbol.for('EVENT_HANDLERS')];
  return require(path);
}

function restoreEnvironment(before) {
  for (const name of Object.keys(process.env)) if (!(name in before)) delete process.env[name];
  Object.assign(process.env, before);
}

let files = 0;

module.exports = async function run(globalConfig, config, _sandbox, _runtime, testPath, sendMessage) {
  // jest's own stack traces know only the source maps of what it has compiled itself.
  Error.prepareStackTrace = undefined;
  const { jest } = await import('./mocks.js');
  const file = ++files;
  const environment = { ...process.env };
  const runtime = {
    requireInternalModule: loadCircus,
    requireModule: require,
    unstable_shouldLoadAsEsm: () => true,
    unstable_importModule: (path) => import(`${pathToFileURL(path)}?file=${file}`),
    setGlobalsForRuntime() {},
    enterTestCode() {},
    leaveTestCode() {},
  };
  try {
    return await runWithCircus(globalConfig, config, { global: globalThis }, runtime, testPath, sendMessage);
  } finally {
    jest.restoreAllMocks();
    jest.useRealTimers();
    restoreEnvironment(environment);
  }
};
