import { Option } from 'commander';
import { type Definition, clusterOptions, repeatable, setting } from '#options';
import { decisionOptions, filterOptions } from '../../options.js';

export const restoreCommand: Definition = {
  usage: 'restore [plan...]',
  description: 're-create deleted objects from their backups',
  options: decisionOptions(
    ...filterOptions(),
    repeatable(new Option('--only <kind/name>', 'only this object; repeatable')),
    new Option('--with-owner', 'restore the deleted owner first; its link needs backup: true'),
    new Option('--dry-run', 'only show what would be restored'),
    setting('--wait <duration>', 'stop waiting after this long without progress').default('1m'),
    ...clusterOptions(),
  ),
  load: async () => (await import('./action.js')).restore,
};
