import { Environment } from '@marcbachmann/cel-js';
import { managers } from './managers.js';
import { matchTemplates } from './match-templates.js';
import type { Variable } from './reads.js';
import { references } from './references.js';
import { selects } from './selects.js';
import { STRING_FUNCTIONS } from './strings.js';

export const MAX_EXPRESSION_LENGTH = 10_000;
export const MAX_EXPRESSION_DEPTH = 100;

const FUNCTIONS: typeof STRING_FUNCTIONS = {
  ...STRING_FUNCTIONS,
  'selects(dyn, dyn): bool': selects,
  'managers(dyn): list<string>': managers,
  'references(dyn, dyn): bool': references,
  'matchTemplates(dyn, dyn, dyn): map<string, dyn>': matchTemplates,
};

const NAME = /\w+(?=\()/;

/** The library's functions cannot be overridden, so ours are registered, and called, under this prefix. */
export const PREFIX = 'gleaner_';
/** `json` is the library's own, and its results would bypass the cost limit. Under the prefix it is unknown. */
export const PREFIXED = new Set(['json', ...Object.keys(FUNCTIONS).map((signature) => NAME.exec(signature)?.[0])]);

const environments = new Map<string, Environment>();

export function environmentFor(variables: readonly Variable[]): Environment {
  let environment = environments.get(variables.join());
  if (environment) return environment;
  environment = new Environment({
    enableOptionalTypes: true,
    // Otherwise ['a', object.metadata.name] is refused, as a string beside a value of unknown type.
    homogeneousAggregateLiterals: false,
    limits: { maxDepth: MAX_EXPRESSION_DEPTH },
  });
  for (const variable of variables) environment.registerVariable(variable, 'dyn');
  for (const [signature, handler] of Object.entries(FUNCTIONS))
    environment.registerFunction(signature.replace(NAME, `${PREFIX}$&`), handler, { async: false });
  environments.set(variables.join(), environment);
  return environment;
}
