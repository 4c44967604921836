// Replaces the compiled `gleaner` command, and the embedded database's thread, with bundles of them. Node otherwise
// spends most of a command's time on finding and reading some thousands of small files. The rest of dist stays as it
// was compiled.
import { build } from 'rolldown';

const THREAD = 'dist/libs/store/src/db/embedded/engine-thread.js';

const common = {
  platform: 'node',
  // PGlite finds its WebAssembly beside its own files, and client-node is large and seldom loaded.
  external: ['@electric-sql/pglite', /^@electric-sql\/pglite\//, '@kubernetes/client-node'],
  // Nest and TypeORM try to load many optional packages, and cope when they are missing.
  checks: { unresolvedImport: false, eval: false },
  // No file of ours is imported only for its effects, so a command loads just the files of a library that it uses.
  treeshake: { moduleSideEffects: [{ test: /[\\/]dist[\\/]libs[\\/]\w+[\\/]src[\\/]/, sideEffects: false }] },
};

await build({
  ...common,
  input: 'dist/apps/cli/src/main.js',
  output: {
    dir: 'dist/apps/cli',
    entryFileNames: 'src/main.js',
    chunkFileNames: 'bundle/[name]-[hash].js',
    // Nest and TypeORM tell classes apart by name.
    keepNames: true,
    // V8 keeps each file's text in memory, at two bytes a character if any of them is not Latin-1.
    comments: false,
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
  },
});
await build({ ...common, input: THREAD, output: { file: THREAD } });
