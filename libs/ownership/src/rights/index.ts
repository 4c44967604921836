export { type Rights, type RightsChoice, rightsOf } from './rights.js';
export type { PolicyRule } from './grants.js';
