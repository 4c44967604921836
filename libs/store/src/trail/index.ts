export { readTrailStart } from './bounds.js';
export { countAudit } from './count.js';
export { listAudit } from './list.js';
export { pruneAudit } from './prune.js';
export { verifyAudit } from './verify.js';
