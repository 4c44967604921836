import type { LogLevel } from '#runtime';
import type { ExecutorSettings } from '../../../executor/src/main.js';
import type { PlannerSettings } from '../../../planner/src/main.js';
import type { WatcherSettings } from '../../../watcher/src/main.js';
import type { RunSettings } from '../embedded.js';
import { host } from '../hosting.js';
import { databaseSecrets, secrets } from '../secrets.js';

type Flags<Settings> = Settings & { readonly logLevel: LogLevel };

const withDatabase = <Settings extends { readonly databaseUrl?: string }>(flags: Settings): Settings => ({
  ...flags,
  ...secrets(),
  ...databaseSecrets(flags.databaseUrl),
});

export const run = (flags: Flags<RunSettings>): Promise<void> =>
  host(flags.logLevel, async (it) => {
    const service = await (await import('../embedded.js')).startEmbedded(withDatabase(flags), it);
    (await import('../console-link.js')).announceConsole(service, flags.listen, it.log);
    return service;
  });

export const watcher = (flags: Flags<WatcherSettings>): Promise<void> =>
  host(flags.logLevel, async (it) =>
    (await import('../../../watcher/src/main.js')).startWatcher({ ...flags, ...secrets() }, it),
  );

export const planner = (flags: Flags<PlannerSettings>): Promise<void> =>
  host(flags.logLevel, async (it) =>
    (await import('../../../planner/src/main.js')).startPlanner(withDatabase(flags), it),
  );

export const executor = (flags: Flags<ExecutorSettings>): Promise<void> =>
  host(flags.logLevel, async (it) =>
    (await import('../../../executor/src/main.js')).startExecutor(withDatabase(flags), it),
  );
