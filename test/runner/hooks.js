// Node's module hooks for tests. They run Gleaner from its TypeScript source, so that unit tests need no build.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { transformSync } from '@swc/core';
import { SWC_OPTIONS } from '../../infra/scripts/swc-options.mjs';

const ROOT = new URL('../../', import.meta.url).href;
const SOURCE = /^(apps|libs)\/[^/]+\/src\//;
const TEST_CODE = /^((apps|libs)\/[^/]+\/)?test\/(?!lab\/|runner\/)/;

const inProject = (url = '') => (url.startsWith(ROOT) ? url.slice(ROOT.length) : '');

export async function resolve(specifier, context, next) {
  const parent = inProject(context.parentURL);
  if (!parent || /^(node_modules|dist)\//.test(parent)) return next(specifier, context);
  if (specifier === '@jest/globals') return next(`${ROOT}test/runner/mocks.js`, context);
  if (specifier.startsWith('#')) return next(`${ROOT}libs/${specifier.slice(1)}/src/index.ts`, context);
  if (!specifier.startsWith('.')) return next(specifier, context);

  const url = new URL(specifier, context.parentURL).href;
  if (SOURCE.test(inProject(url))) return next(url.replace(/\.js$/, '.ts'), context);
  // Each test file gets its own copy of the fixtures, with their state and their `afterEach`. The lab is shared.
  return next(TEST_CODE.test(inProject(url)) ? url + new URL(context.parentURL).search : url, context);
}

export async function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  const filename = fileURLToPath(url);
  const { code } = transformSync(readFileSync(filename, 'utf8'), {
    ...SWC_OPTIONS,
    filename,
    sourceMaps: 'inline',
    inlineSourcesContent: false,
  });
  return { format: 'module', source: code, shortCircuit: true };
}
