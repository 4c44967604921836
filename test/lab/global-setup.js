/** Fetches and prepares the servers before the tests start, so that no test's time limit covers a download. */
export default async function setUp() {
  // With --runInBand the tests use the very modules that are loaded here, and jest has not set this yet.
  process.env.JEST_WORKER_ID ??= '0';
  const { closeAll } = await import('./resources.js');
  try {
    await (await import('./programs.js')).fetchAll();
    await (await import('./kafka.js')).prepareKafka();
  } finally {
    await closeAll();
  }
  await (await import('./pool.js')).startPool();
}
