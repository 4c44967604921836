import type { Definition } from '#options';
import { executorCommand } from '../../../executor/src/options.js';
import { plannerCommand } from '../../../planner/src/options.js';
import { watcherCommand } from '../../../watcher/src/options.js';
import { approveCommand } from './approve/command.js';
import { auditCommand } from './audit/command.js';
import { clusterCommand } from './cluster/command.js';
import { completionCommand } from './completion/command.js';
import { exportCommand } from './export/command.js';
import { findingsCommand } from './findings/command.js';
import { historyCommand } from './history/command.js';
import { kubeAuditCommand } from './kube-audit/command.js';
import { migrateCommand } from './migrate/command.js';
import { packCommand } from './pack/command.js';
import { pauseCommand } from './pause/command.js';
import { plansCommand } from './plans/command.js';
import { policyCommand } from './policy/command.js';
import { rbacCommand } from './rbac/command.js';
import { rejectCommand } from './reject/command.js';
import { replayCommand } from './replay/command.js';
import { restoreCommand } from './restore/command.js';
import { resumeCommand } from './resume/command.js';
import { runCommand } from './run/command.js';
import { scanCommand } from './scan/command.js';
import { searchCommand } from './search/command.js';
import { snoozeCommand } from './snooze/command.js';
import { statusCommand } from './status/command.js';
import { stuckCommand } from './stuck/command.js';
import { treeCommand } from './tree/command.js';
import { unstickCommand } from './unstick/command.js';
import { whoamiCommand } from './whoami/command.js';
import { whyCommand } from './why/command.js';

/** Every command, under its heading in --help. */
export const COMMANDS: Record<string, readonly Definition[]> = {
  'Scan once': [scanCommand, stuckCommand],
  'Run Gleaner': [runCommand, watcherCommand, plannerCommand, executorCommand],
  'See what Gleaner has found and done': [statusCommand, findingsCommand, plansCommand, auditCommand],
  Investigate: [searchCommand, whyCommand, historyCommand, treeCommand, replayCommand, exportCommand, kubeAuditCommand],
  Decide: [
    approveCommand,
    rejectCommand,
    snoozeCommand,
    pauseCommand,
    resumeCommand,
    restoreCommand,
    unstickCommand,
    clusterCommand,
  ],
  Policies: [policyCommand, packCommand, rbacCommand],
  'Set up': [whoamiCommand, migrateCommand, completionCommand],
};
