// Keeps V8 from recompiling the WebAssembly of the embedded database, which runs in a thread of its own, and that of a
// replay's temporary databases. NODE_OPTIONS does not take these flags.
if (!require('node:worker_threads').isMainThread || process.argv.includes('replay'))
  require('node:v8').setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
