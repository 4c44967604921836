import { type Command, Option } from 'commander';
import { clusterOptions, from, namespace, output, policyOptions } from '../options.js';
import { add } from './add.js';

export function addPolicies(root: Command): void {
  const policies = () => import('../commands/policies.js');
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
    async () => (await import('../commands/suggest.js')).suggest,
  );
  add(
    policy,
    'schema',
    'print the JSON Schema of policies, for editors',
    [new Option('--tests', 'that of offline cases instead')],
    async () => (await policies()).schema,
  );
  add(policy, 'crd', 'print the OwnershipPolicy CRD, for kubectl apply', [], async () => (await policies()).crd);
  const pack = root.command('pack').description('the shipped policies');
  add(pack, 'list', 'list the packs', [output()], async () => (await policies()).listPacks);
  add(pack, 'show <name>', "print a pack's policies", [output()], async () => (await policies()).showPack);
}
