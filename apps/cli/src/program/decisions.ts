import { type Command, Option } from 'commander';
import { clusterOptions, connectionOptions, filterOptions, output, reason, repeatable, setting } from '../options.js';
import { add } from './add.js';

export function addDecisions(root: Command): void {
  const decisions = () => import('../commands/decisions.js');
  const deciding = (...own: Option[]): Option[] => [...own, reason(), ...connectionOptions(), output()];
  const inBulk = (...own: Option[]): Option[] =>
    deciding(...own, ...filterOptions(), new Option('--yes', 'with filters: do not ask'));
  const scoped = (...own: Option[]): Option[] =>
    deciding(
      new Option('--cluster <name>', 'only in this cluster'),
      new Option('--policy-name <name>', 'only under this policy'),
      ...own,
    );
  root.commandsGroup('Decide:');
  add(
    root,
    'approve [plan...]',
    'let plans go ahead',
    inBulk(new Option('--undo-rejection', 'take a rejection back; with filters, choose the rejected plans')),
    async () => (await decisions()).approve,
  );
  add(
    root,
    'reject [plan...]',
    "keep plans' objects, under every policy",
    inBulk(),
    async () => (await decisions()).reject,
  );
  const pausing = scoped(
    new Option('--name <name>', 'a name by which to end this pause and no other'),
    new Option('--until <time>', 'end by itself at this time, or after this long (2h)'),
  );
  add(root, 'pause', 'hold deletions and marks', pausing, async () => (await decisions()).pause);
  const resuming = scoped(
    new Option('--name <name>', 'the pause with this name'),
    new Option('--all', "every pause with just this --cluster and --policy-name, except Gleaner's own"),
  );
  add(root, 'resume [id]', 'end a pause', resuming, async () => (await decisions()).resume);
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
