import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import {
  brokers,
  clusterOptions,
  connectionOptions,
  dataDir,
  databaseUrl,
  filterOptions,
  from,
  limit,
  namespace,
  output,
  policyOptions,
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
    [...clusterOptions(), ...policyOptions(), dataDir(), databaseUrl(), ...serviceOptions(7420)],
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
    [brokers(), databaseUrl().makeOptionMandatory(), ...clusterOptions(), ...serviceOptions(7422)],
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
    output(),
  ];
  add(
    root,
    'scan',
    'find leaks in one pass, with no server and no history',
    scanOptions,
    async () => (await import('./commands/scan.js')).scan,
  );
  addServices(root);
  addQueries(root);
  addPolicies(root);
  return root;
}
