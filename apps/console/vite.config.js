import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export default defineConfig({
  // Relative, so that a proxy may serve the console under any path.
  base: './',
  logLevel: 'warn',
  resolve: { alias: [{ find: /^#([a-z]+)$/, replacement: `${ROOT}libs/$1/src/index.ts` }] },
  build: {
    outDir: `${ROOT}dist/console`,
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: 'licenses.txt' },
    rolldownOptions: {
      // The console takes a few pure functions from the libraries. Take none from a file that has a schema: zod probes
      // for `eval`, which the Content-Security-Policy reports.
      external: /^node:/,
      treeshake: {
        moduleSideEffects: (id, external) => !external && !id.startsWith(`${ROOT}libs/`) && !id.includes('/zod/'),
      },
      onLog: (level, log, handler) => log.code === 'MODULE_LEVEL_DIRECTIVE' || handler(level, log),
    },
  },
});
