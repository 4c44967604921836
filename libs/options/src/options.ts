// Options that several commands take. Only commander is imported, so that --help is quick.
import { type Command, InvalidArgumentError, Option } from 'commander';

const variableOf = (option: Option): string => `GLEANER_${option.name().toUpperCase().replaceAll('-', '_')}`;

const commandsIn = (command: Command): Command[] => [command, ...command.commands.flatMap(commandsIn)];

/** An empty variable is an unset one, and so is a switch that is turned off: commander takes any value for "on". */
export function cleanEnvironment(env: NodeJS.ProcessEnv, root: Command): void {
  for (const [name, value] of Object.entries(env)) if (name.startsWith('GLEANER_') && value === '') delete env[name];
  for (const option of commandsIn(root).flatMap(({ options }) => options)) {
    const name = option.envVar;
    if (!option.isBoolean() || name === undefined || env[name] === undefined) continue;
    if (/^(0|false|no|off)$/i.test(env[name])) delete env[name];
    else if (!/^(1|true|yes|on)$/i.test(env[name])) root.error(`${name} takes true or false`);
  }
}

/** An option that also has a GLEANER_* variable. Filters and consent have none. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(variableOf(option));
}

/** Repeatable. Its variable, and with `commas` the flag too, takes a list with commas. */
export function repeatable(option: Option, commas = false): Option {
  return option.argParser((value: string, earlier: string[] = []) => {
    const listed = commas || value === process.env[variableOf(option)];
    return [...earlier, ...(listed ? value.split(',').map((each) => each.trim()) : [value])];
  });
}

export function wholeNumber(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError('Use a whole number from 1.');
  return Number(value);
}

export const clusterOptions = (): Option[] => [
  setting('--kubeconfig <file>', 'the kubeconfig (default: KUBECONFIG, ~/.kube/config, or the Pod)'),
  repeatable(setting('--context <[name=]context>', 'a cluster; repeatable, globs allowed (default: the current one)')),
  setting('--all-contexts', 'every context in the kubeconfig'),
  setting('--cluster-name <name>', 'the name of the cluster that this Pod runs in'),
];

export const policyOptions = (): Option[] => [
  repeatable(setting('--policy <file|folder>', 'policies; repeatable (default: the default packs, in Audit)')),
  repeatable(setting('--pack <name>', 'a shipped pack; repeatable')),
  setting('--pack-mode <mode>', 'the mode of those packs (default: Audit)').choices(['Audit', 'Approve', 'Enforce']),
  repeatable(setting('--pack-clusters <name,…>', 'the clusters in which they collect; globs allowed'), true),
  setting('--pack-owner-cluster <name>', 'the cluster of their owners'),
];

export const serviceOptions = (port: number): Option[] => [
  setting('--listen <host:port>', 'where to serve HTTP').default(`127.0.0.1:${port}`),
  setting(
    '--tls-cert-file <file>',
    'serve HTTPS with this certificate and its issuers, in PEM; reloaded when it changes',
  ),
  setting('--tls-key-file <file>', 'its key, in PEM'),
  setting('--log-level <level>', 'the least that is logged')
    .choices(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info'),
];

export const dataDir = (): Option =>
  setting('--data-dir <folder>', 'the data folder (default: ~/.local/state/gleaner)');
export const keepBackups = (): Option =>
  setting('--keep-backups <duration>', 'how long a deletion can be undone').default('30d');
export const maxDatabaseSize = (): Option =>
  setting(
    '--max-database-size <size>',
    'what the embedded database may take: a share of its volume, or a size',
  ).default('80%');
export const retentionOptions = (): Option[] => [
  // These two have no `default`, since it matters whether they were given.
  setting('--keep-events <duration>', 'how far history, why, tree and replay reach back, or forever (default: 90d)'),
  setting(
    '--keep-unlinked <duration>',
    'the same for deleted objects that no policy linked (default: 3h, or --keep-events if that is given)',
  ),
  setting('--keep-audit <duration>', 'how long audit records are kept').default('forever'),
];
export function withOptions(command: Command, options: readonly Option[]): Command {
  for (const option of options) command.addOption(option);
  return command;
}
export const policyCluster = (): Option =>
  setting('--policy-cluster <name>', 'also take the OwnershipPolicy objects of this cluster');
