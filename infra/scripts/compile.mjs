// Compiles each source file by itself into dist. It checks no types: that is part of `npm run lint`.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { transformFileSync } from '@swc/core';
import { SWC_OPTIONS } from './swc-options.mjs';

const projectsIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(folder, name));

rmSync('dist', { recursive: true, force: true });
// Vite builds the console.
for (const project of ['apps', 'libs'].flatMap(projectsIn).filter((each) => each !== join('apps', 'console'))) {
  for (const name of readdirSync(join(project, 'src'), { recursive: true })) {
    if (!name.endsWith('.ts') || name.endsWith('.d.ts')) continue;
    const output = join('dist', project, 'src', name.replace(/\.ts$/, '.js'));
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(output, transformFileSync(join(project, 'src', name), SWC_OPTIONS).code);
  }
}
