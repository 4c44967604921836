export { compilePolicy, revisionOf } from './compile.js';
export { type SeenKind, dumpCatalogue } from './dump/catalogue.js';
export { type DumpOptions, readDump } from './dump/read.js';
export { type SourceDocument, parseDocuments, readDocuments } from './input/documents.js';
export { InvalidPolicyError, type Issue, type Problem, fieldName, formatProblem } from './issues.js';
export { type PolicyWatch, loadPolicyFiles, watchPolicyFiles } from './load.js';
export { type PolicySet, parsePolicies } from './parse.js';
export { POLICY_API_VERSION, POLICY_KIND, type PolicyDocument, policyJsonSchema, policySchema } from './schema.js';
export { policyWarnings } from './warnings.js';
