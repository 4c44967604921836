export { advance, advanceSafely } from './advancing.js';
export { ClockWatch } from './clock-watch.js';
export { takeEvents } from './intake.js';
export { judgeNext } from './judging.js';
export { PlanningModule } from './planning.module.js';
export { changePolicies } from './policy-change.js';
export { offerPolicies, settlePolicies } from './policy-sources.js';
export { Sender } from './sender.js';
export { Retention, type RetentionSettings } from './pruner.js';
