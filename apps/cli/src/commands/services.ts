import type { LogLevel } from '#runtime';
import type { ExecutorSettings } from '../../../executor/src/main.js';
import type { PlannerSettings } from '../../../planner/src/main.js';
import type { WatcherSettings } from '../../../watcher/src/main.js';
import type { RunSettings } from '../embedded.js';
import { host } from '../hosting.js';

type Flags<Settings> = Settings & { readonly logLevel: LogLevel };

/** Secrets have no flags, since other users can see a command line. */
const withSecrets = <Settings>(flags: Settings): Settings & { token?: string; backupKey?: string } => ({
  ...flags,
  token: process.env.GLEANER_TOKEN?.trim(),
  backupKey: process.env.GLEANER_BACKUP_KEY,
});

export const run = (flags: Flags<RunSettings>): Promise<void> =>
  host(flags.logLevel, async (it) => (await import('../embedded.js')).startEmbedded(withSecrets(flags), it));

export const watcher = (flags: Flags<WatcherSettings>): Promise<void> =>
  host(flags.logLevel, async (it) => (await import('../../../watcher/src/main.js')).startWatcher(flags, it));

export const planner = (flags: Flags<PlannerSettings>): Promise<void> =>
  host(flags.logLevel, async (it) =>
    (await import('../../../planner/src/main.js')).startPlanner(withSecrets(flags), it),
  );

export const executor = (flags: Flags<ExecutorSettings>): Promise<void> =>
  host(flags.logLevel, async (it) =>
    (await import('../../../executor/src/main.js')).startExecutor(withSecrets(flags), it),
  );
