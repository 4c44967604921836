import { type Command, Option } from 'commander';
import { clusterOptions, output, policyOptions, setting } from '../options.js';
import { add } from './add.js';

export function addRbac(root: Command): void {
  const options = [
    ...clusterOptions(),
    ...policyOptions(),
    setting('--policy-cluster <name>', 'the cluster that holds the OwnershipPolicy objects'),
    setting('--kubernetes-events <on|off>', 'whether the executor writes Events').choices(['on', 'off']).default('on'),
    // Like consent, a grant has no variable.
    new Option(
      '--restore',
      'let the executor re-create what it deletes; for roles and bindings that is escalate and bind',
    ),
    new Option('--mark-roles', 'let the executor mark roles and bindings, which takes escalate and bind'),
    new Option('--watcher-account <namespace/name>', "bind the watcher's role to this ServiceAccount"),
    new Option('--executor-account <namespace/name>', "bind the executor's role to this ServiceAccount"),
    setting('--role-prefix <name>', 'the roles are NAME-watcher and NAME-executor').default('gleaner'),
    output().default('yaml'),
  ];
  add(
    root,
    'rbac',
    'print the least ClusterRoles that the policies need in one cluster',
    options,
    async () => (await import('../commands/rbac.js')).rbac,
  );
}
