import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster, tempDir } from '../lab/index.js';

const RBAC = 'rbac.authorization.k8s.io';
const LOGGED = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted', 'ResponseComplete'],
  rules: [{ level: 'Metadata', users: ['limited'] }],
};

/** A cluster whose API server logs each request of the user `limited`, who may do anything. */
export async function startAuditedCluster() {
  const dir = tempDir();
  const [rules, log] = [join(dir, 'rules.json'), join(dir, 'requests.log')];
  writeFileSync(rules, JSON.stringify(LOGGED));
  writeFileSync(log, '');
  const cluster = await startCluster('main', { apiserverFlags: { 'audit-policy-file': rules, 'audit-log-path': log } });
  await cluster.make(`ClusterRoleBinding.${RBAC}`, 'bench', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: 'limited' }],
  });
  /** Those that arrived from a time on, in order. */
  const requestsSince = (time) =>
    readFileSync(log, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .map((each) => ({ verb: each.verb, url: each.requestURI, at: Date.parse(each.requestReceivedTimestamp) }))
      .filter(({ at }) => at >= time);
  return { ...cluster, requestsSince };
}
