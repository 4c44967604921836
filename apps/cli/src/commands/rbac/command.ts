import { Option } from 'commander';
import { type Definition, clusterOptions, policyOptions, repeatable, setting } from '#options';
import { output } from '../../options.js';

export const rbacCommand: Definition = {
  usage: 'rbac',
  description: 'print the minimal ClusterRoles that policies need in a cluster',
  options: [
    ...clusterOptions(),
    ...policyOptions(),
    setting('--policy-cluster <name>', 'the cluster that holds the OwnershipPolicy objects'),
    setting('--kubernetes-events <on|off>', 'whether the executor writes Events').choices(['on', 'off']).default('on'),
    // Like consent, a grant has no variable.
    new Option(
      '--restore',
      'let the executor re-create what it deletes; for roles and bindings, this grants escalate and bind',
    ),
    new Option('--mark-roles', 'let the executor mark roles and bindings, which grants escalate and bind'),
    new Option('--namespace-labels', 'let the watcher read Namespaces, for receivers with a namespaceSelector'),
    repeatable(
      new Option('--unstick <kind>', 'print only a role that lets the executor unstick this kind; repeatable'),
    ),
    new Option('--watcher-account <namespace/name>', "bind the watcher's role to this ServiceAccount"),
    new Option('--executor-account <namespace/name>', "bind the executor's role to this ServiceAccount"),
    setting('--role-prefix <name>', 'the roles are NAME-watcher and NAME-executor').default('gleaner'),
    output().default('yaml'),
  ],
  load: async () => (await import('./action.js')).rbac,
};
