export { runCases } from './cases/run.js';
export { testJsonSchema } from './cases/schema.js';
export { type SeenKind, dumpCatalogue } from './catalogue/from-objects.js';
export { MAX_FILE_BYTES, readDocuments } from './input/documents.js';
export { InputError } from './input/errors.js';
export { EXTENSIONS, chunksOf, listFiles, unreadable } from './input/files.js';
export { type Line, readLines } from './input/lines.js';
export { TreeBuilder } from './input/tree.js';
export { MAX_NESTING, TOO_DEEP, composeYaml } from './input/yaml.js';
export { compilePolicy, revisionOf } from './language/compile.js';
export { POLICY_RESOURCE, WINDOW_RESOURCE, policyCrdYaml, windowCrdYaml } from './language/crd.js';
export {
  InvalidPolicyError,
  type Path,
  type Problem,
  type Tree,
  fieldName,
  formatProblem,
  isTree,
  printable,
  problemText,
  valueAtPath,
} from './language/issues.js';
export {
  LABEL_VALUE,
  POLICY_API_VERSION,
  POLICY_KIND,
  type PolicyDocument,
  policyJsonSchema,
} from './language/schema.js';
export { misspeltIssues, unservedIssues } from './language/unserved.js';
export { policyWarnings } from './language/warnings.js';
export { FileFeed, PolicyFeed } from './loading/feed.js';
export { loadDraft, loadPolicyFiles, watchPolicyFiles } from './loading/load.js';
export { parsePolicyObject } from './loading/object.js';
export { type PolicySet, parsePolicies } from './loading/parse.js';
export { unservedWarnings } from './loading/unserved-warnings.js';
export { policyYaml } from './loading/write.js';
export { PACKS, type Pack } from './packs/catalogue.js';
export { packDocuments, packSource } from './packs/read.js';
export { type PolicyChoice, entriesFor, loadChosen } from './packs/select.js';
export type { PolicyRule } from './rights/grants.js';
export { rightsOf } from './rights/rights.js';
export { type Admission, admit, documentsInForce, namesInForce, problemOf } from './status/admit.js';
export { type PolicyCounts, policyStatusOf } from './status/status.js';
export { compileWindow } from './windows/compile.js';
export { parseWindowObject } from './windows/object.js';
export { windowJsonSchema } from './windows/schema.js';
export { windowStates } from './windows/state.js';
export { windowStatusOf } from './windows/status.js';
