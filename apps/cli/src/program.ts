import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import type { ApplyFlags } from './commands/apply.js';
import type { ScanFlags } from './commands/scan.js';
import {
  brokers,
  clusterOptions,
  connectionOptions,
  dataDir,
  databaseUrl,
  filterOptions,
  from,
  keepBackups,
  limit,
  namespace,
  output,
  policyOptions,
  reason,
  repeatable,
  serviceOptions,
  setting,
  withOptions,
} from './options.js';
import { printable } from './output/text.js';

/** Commander has checked the flags against the options beside each handler, which is what makes `never` fit. */
type Handler = (...argumentsThenFlags: never[]) => Promise<void> | void;

function add(
  parent: Command,
  usage: string,
  description: string,
  options: readonly Option[],
  load: () => Promise<Handler>,
): Command {
  return withOptions(parent.command(usage).description(description), options).action(async (...given: unknown[]) =>
    (await load())(...(given as never[])),
  );
}

function addServices(root: Command): void {
  const services = () => import('./commands/services.js');
  root.commandsGroup('Run Gleaner:');
  add(
    root,
    'run',
    'watcher, planner and executor in one process',
    [...clusterOptions(), ...policyOptions(), dataDir(), databaseUrl(), keepBackups(), ...serviceOptions(7420)],
    async () => (await services()).run,
  );
  add(
    root,
    'watcher',
    'publish what happens in clusters to Kafka',
    [brokers(), ...clusterOptions(), ...serviceOptions(7421)],
    async () => (await services()).watcher,
  );
  add(
    root,
    'planner',
    'record owners, make plans and serve the API',
    [brokers(), databaseUrl().makeOptionMandatory(), ...policyOptions(), ...serviceOptions(7420)],
    async () => (await services()).planner,
  );
  add(
    root,
    'executor',
    'back up, prove and delete',
    [brokers(), databaseUrl().makeOptionMandatory(), ...clusterOptions(), keepBackups(), ...serviceOptions(7422)],
    async () => (await services()).executor,
  );
}

function addQueries(root: Command): void {
  const queries = () => import('./commands/queries.js');
  const listing = (...own: Option[]): Option[] => [...filterOptions(), ...own, limit(), ...connectionOptions()];
  root.commandsGroup('Ask a Gleaner that runs, or has run:');
  add(
    root,
    'status',
    'clusters, streams, lag and policies, and what is blind',
    [...connectionOptions(), output()],
    async () => (await queries()).status,
  );
  const verdicts = [new Option('--verdict <verdict>', 'only this verdict'), new Option('--all', 'what is Owned too')];
  add(
    root,
    'findings',
    'what is not Owned now',
    [...listing(...verdicts), output()],
    async () => (await queries()).findings,
  );
  add(
    root,
    'plans',
    'plans in every state',
    [...listing(new Option('--state <state>', 'only in this state')), output()],
    async () => (await queries()).plans,
  );
  const trail = [
    new Option('--actor <name>', 'only by this actor'),
    new Option('--action <action>', 'only this action, such as Delete'),
    new Option('--outcome <outcome>', 'only this outcome, such as Deleted'),
    new Option('--follow', 'go on printing new records'),
  ];
  const audit = add(
    root,
    'audit',
    'the trail, oldest first',
    [...listing(...trail), output('ndjson', 'csv')],
    async () => (await queries()).audit,
  );
  add(
    audit,
    'verify',
    'check the hash chain and print its head',
    [new Option('--anchor <hash>', 'an earlier head that must still be in it')],
    async () => (await queries()).verify,
  );
}

function addDecisions(root: Command): void {
  const decisions = () => import('./commands/decisions.js');
  const deciding = (...own: Option[]): Option[] => [...own, reason(), ...connectionOptions(), output()];
  const inBulk = (): Option[] => deciding(...filterOptions(), new Option('--yes', 'with filters: do not ask'));
  const scoped = (): Option[] =>
    deciding(
      new Option('--cluster <name>', 'only in this cluster'),
      new Option('--policy-name <name>', 'only under this policy'),
    );
  root.commandsGroup('Decide:');
  add(
    root,
    'approve [plan...]',
    'let plans go ahead, or take a rejection back',
    inBulk(),
    async () => (await decisions()).approve,
  );
  add(
    root,
    'reject [plan...]',
    "keep plans' objects, under every policy",
    inBulk(),
    async () => (await decisions()).reject,
  );
  add(root, 'pause', 'hold deletions and marks', scoped(), async () => (await decisions()).pause);
  add(root, 'resume', 'end a pause', scoped(), async () => (await decisions()).resume);
  const restoring = deciding(
    ...filterOptions(),
    repeatable(new Option('--only <kind/name>', 'only this object; repeatable')),
    new Option('--dry-run', 'only say what would come back'),
    setting('--wait <duration>', 'how long to wait while nothing moves').default('1m'),
    ...clusterOptions(),
  );
  add(
    root,
    'restore [plan...]',
    're-create what was deleted',
    restoring,
    async () => (await import('./commands/restore.js')).restore,
  );
  const cluster = root.command('cluster').description('the clusters that Gleaner knows');
  add(
    cluster,
    'list',
    'their fingerprints',
    [...connectionOptions(), output()],
    async () => (await decisions()).listClusters,
  );
  const offered = new Option('--fingerprint <uid>', 'only if this is the one on offer');
  add(
    cluster,
    'accept <name>',
    'trust the cluster that now answers under the name',
    deciding(offered),
    async () => (await decisions()).acceptCluster,
  );
  add(
    cluster,
    'retire <name>',
    'forget a cluster that is gone for good',
    deciding(),
    async () => (await decisions()).retireCluster,
  );
}

/** `--apply` is the whole pipeline, which a plain scan should not have to load. */
async function scanOrApply(flags: ScanFlags & ApplyFlags & { apply?: boolean }, command: Command): Promise<void> {
  if (flags.apply) return (await import('./commands/apply.js')).apply(flags);
  if (flags.approve) command.error('--approve deletes, so it needs --apply too');
  return (await import('./commands/scan.js')).scan(flags);
}

function addPolicies(root: Command): void {
  const policies = () => import('./commands/policies.js');
  root.commandsGroup('Policies:');
  const policy = root.command('policy').description('check, test and find policies');
  add(
    policy,
    'validate <file...>',
    'check policy files or folders; - is standard input',
    [],
    async () => (await policies()).validate,
  );
  add(
    policy,
    'test <file...>',
    'run offline cases, from files or folders',
    [...policyOptions(), output()],
    async () => (await policies()).test,
  );
  add(
    policy,
    'suggest',
    "propose Audit policies from a cluster's labels, annotations and names",
    [...clusterOptions(), namespace(), from(), output()],
    async () => (await import('./commands/suggest.js')).suggest,
  );
  add(
    policy,
    'schema',
    'print the JSON Schema of policies, for editors',
    [new Option('--tests', 'that of offline cases instead')],
    async () => (await policies()).schema,
  );
  const pack = root.command('pack').description('the shipped policies');
  add(pack, 'list', 'list the packs', [output()], async () => (await policies()).listPacks);
  add(pack, 'show <name>', "print a pack's policies", [output()], async () => (await policies()).showPack);
}

export function program(): Command {
  const { version, description } = createRequire(import.meta.url)('../../../../package.json') as Record<string, string>;
  const root = new Command('gleaner')
    .description(description ?? '')
    .version(version ?? '')
    .exitOverride()
    .configureOutput({
      outputError: (text, write) =>
        write(
          `gleaner: ${printable(
            text
              .replace(/^error: /, '')
              .trim()
              .replaceAll('\n', ' ')
              .replace(/\.$/, ''),
          )}; see --help\n`,
        ),
    });

  root.commandsGroup('Look once:');
  const scanOptions = [
    ...clusterOptions(),
    ...policyOptions(),
    namespace(),
    from(),
    new Option('--all', 'what is Owned too'),
    repeatable(setting('--fail-on <verdicts>', 'exit with 3 on any of orphan,stray,unknown'), true),
    new Option('--apply', 'delete what you confirm, plan by plan, with backups and a trail'),
    repeatable(
      new Option('--approve <owner-name>', "with --apply: confirm this owner's plans, and no others; repeatable"),
    ),
    reason(),
    dataDir(),
    keepBackups(),
    output(),
  ];
  add(root, 'scan', 'find leaks in one pass, with no server and no history', scanOptions, () =>
    Promise.resolve(scanOrApply),
  );
  addServices(root);
  addQueries(root);
  addDecisions(root);
  addPolicies(root);
  return root;
}
