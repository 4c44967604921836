export { compilePolicy, revisionOf } from './compile.js';
export { InvalidPolicyError, type Problem, formatProblem } from './issues.js';
export { POLICY_API_VERSION, POLICY_KIND, type PolicyDocument, policyJsonSchema, policySchema } from './schema.js';
