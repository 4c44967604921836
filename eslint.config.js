import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

const CORE = ['contracts', 'ownership', 'policy', 'runtime', 'forensics'];
const EDGES = ['kube', 'store', 'bus'];
const JOBS = ['watching', 'planning', 'execution', 'api', 'notifying', 'scanning'];

/** The libraries that each library may import. Imports point downward, and no job imports another. */
const LAYERS = {
  contracts: [],
  runtime: ['contracts'],
  options: ['contracts', 'runtime'],
  ownership: ['contracts'],
  forensics: ['contracts', 'ownership'],
  policy: ['contracts', 'ownership', 'runtime'],
  ...Object.fromEntries(EDGES.map((edge) => [edge, CORE])),
  // Not the store, since the watcher loads this library and has no database.
  service: [...CORE, 'options', 'kube', 'bus'],
  ...Object.fromEntries(JOBS.map((job) => [job, [...CORE, ...EDGES, 'service']])),
};

/** The two exceptions only compute: they unpack Helm's records. */
const PURE = { regex: '^(?!node:zlib$|js-yaml$)[^.#]', message: 'The core is pure: no packages, no I/O.' };

const layer = ([name, allowed]) => ({
  files: [`libs/${name}/src/**/*.ts`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        paths: Object.keys(LAYERS)
          .filter((other) => !allowed.includes(other))
          .map((other) => ({
            name: `#${other}`,
            message: 'Imports point downward: see docs/internals/architecture.md.',
          })),
        patterns: [
          { regex: '^\\.\\./.*/src/', message: 'Import another library as #name.' },
          ...(name === 'ownership' ? [PURE] : []),
        ],
      },
    ],
  },
});

export default ts.config(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/test/**/*.js'],
    languageOptions: { globals: globals.jest },
    rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['**/*.{ts,tsx}'],
    // The rules that need types are in .oxlintrc.json.
    extends: [ts.configs.recommended],
    rules: {
      'no-restricted-syntax': ['error', { selector: 'ExportAllDeclaration', message: 'Export each name.' }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  { files: ['apps/console/src/**/*.{ts,tsx}'], extends: [hooks.configs.flat.recommended] },
  // These hand functions to the browser.
  { files: ['test/console/*.js'], languageOptions: { globals: globals.browser } },
  ...Object.entries(LAYERS).map(layer),
  {
    files: ['libs/{ownership,forensics}/src/**/*.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'The core takes the time as an argument.' },
        { object: 'Math', property: 'random', message: 'The core is deterministic.' },
      ],
    },
  },
);
