import { type Command, Option } from 'commander';
import { clusterOptions, connectionOptions, filterOptions, output, reason, repeatable, setting } from '../options.js';
import { add } from './add.js';

export function addDecisions(root: Command): void {
  const decisions = () => import('../commands/decisions.js');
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
    async () => (await import('../commands/restore.js')).restore,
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
