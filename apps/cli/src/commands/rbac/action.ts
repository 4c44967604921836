import { UsageError } from '#contracts';
import { Chains } from '#execution';
import { type ClusterFlags, loadClusters } from '#kube';
import { type PolicyChoice, type PolicyRule, compilePolicy, loadChosen, rightsOf } from '#policy';
import type { Format } from '../../options.js';
import { printValue } from '../../output/lists.js';
import { print, remark } from '../../output/text.js';
import { yamlText } from '../../output/yaml.js';
import { unstickRules } from './unstick-rules.js';

export interface RbacFlags extends ClusterFlags, PolicyChoice {
  readonly policyCluster?: string;
  readonly kubernetesEvents: 'on' | 'off';
  readonly restore?: boolean;
  readonly markRoles?: boolean;
  readonly namespaceLabels?: boolean;
  readonly unstick?: readonly string[];
  readonly watcherAccount?: string;
  readonly executorAccount?: string;
  readonly rolePrefix: string;
  readonly output: Format;
}

const RBAC = 'rbac.authorization.k8s.io';
const LABEL = '[a-z\\d](?:[-a-z\\d]{0,61}[a-z\\d])?';
const ACCOUNT = new RegExp(`^(${LABEL})/(${LABEL}(?:\\.${LABEL})*)$`);

function subjectOf(flag: string, account: string | undefined): object | undefined {
  if (account === undefined) return undefined;
  const [, namespace, name] = ACCOUNT.exec(account) ?? [];
  if (name === undefined)
    throw new UsageError(`${flag} takes a ServiceAccount as NAMESPACE/NAME, such as gleaner/gleaner`);
  return { kind: 'ServiceAccount', namespace, name };
}

function manifests(name: string, rules: readonly PolicyRule[], subject: object | undefined): object[] {
  // By this label Gleaner knows its own objects, and never deletes them.
  const metadata = { name, labels: { 'app.kubernetes.io/part-of': 'gleaner' } };
  const head = (kind: string): object => ({ apiVersion: `${RBAC}/v1`, kind, metadata });
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name };
  return [
    { ...head('ClusterRole'), rules },
    ...(subject ? [{ ...head('ClusterRoleBinding'), roleRef, subjects: [subject] }] : []),
  ];
}

const printManifests = (items: readonly object[], format: Format): Promise<void> =>
  format === 'json'
    ? printValue({ apiVersion: 'v1', kind: 'List', items }, 'json')
    : print(items.map(yamlText).join('---\n'));

export async function rbac(flags: RbacFlags): Promise<void> {
  const { rolePrefix, policyCluster } = flags;
  if (!new RegExp(`^${LABEL}$`).test(rolePrefix))
    throw new UsageError('--role-prefix takes up to 63 lower-case letters, digits and dashes, such as gleaner');
  const subjects = {
    watcher: subjectOf('--watcher-account', flags.watcherAccount),
    executor: subjectOf('--executor-account', flags.executorAccount),
  };
  const { entries, warnings } = await loadChosen(flags);
  // With policies in a cluster, the default packs are not in force.
  const policies = entries.filter(({ implied }) => !implied || policyCluster === undefined).map(compilePolicy);

  const clusters = await loadClusters(flags);
  try {
    const [cluster, another] = clusters.all;
    if (!cluster || another)
      throw new UsageError(
        'each cluster gets roles of its own, and one that holds only owners needs fewer rights; ' +
          'run this for one at a time, with --context CONTEXT, or --context NAME=CONTEXT if the policies call it NAME',
      );
    const catalogue = await cluster.discover();
    // A role of its own, which can be deleted again afterwards.
    if (flags.unstick) {
      const rules = unstickRules(flags.unstick, catalogue);
      return await printManifests(manifests(`${rolePrefix}-unstick`, rules, subjects.executor), flags.output);
    }
    const chains = policies.some(({ mode }) => mode !== 'Audit') ? await Chains.read(cluster, catalogue) : undefined;
    if (chains?.problemFor(undefined) !== undefined)
      remark(
        "warning: your credentials cannot read every claim, snapshot and Secret and their owners, so the executor's role may lack kinds; `gleaner status` will name them",
      );
    const rights = rightsOf(policies, cluster.name, catalogue, {
      chains: chains && { kinds: [...chains.kinds], containers: chains.containers() },
      restore: flags.restore === true,
      markRoles: flags.markRoles === true,
      events: flags.kubernetesEvents === 'on',
      namespaceLabels: flags.namespaceLabels,
      holdsPolicies: policyCluster === cluster.name,
    });
    for (const warning of warnings) remark(`warning: ${warning}`);
    for (const note of rights.notes) remark(`note: ${note}`);
    if (policyCluster !== undefined && policies.length === 0)
      remark(
        'note: the roles cover no policy yet; give those of the cluster by: kubectl get ownershippolicies -o yaml | gleaner rbac --policy - …',
      );

    const items = (['watcher', 'executor'] as const).flatMap((service) =>
      manifests(`${rolePrefix}-${service}`, rights[service], subjects[service]),
    );
    await printManifests(items, flags.output);
  } finally {
    clusters.close();
  }
}
