import { Option } from 'commander';
import { AUDIT_ACTIONS, AUDIT_OUTCOMES } from '#contracts';
import type { Definition } from '#options';
import { listOptions, oneOf, output } from '../../options.js';

export const auditCommand: Definition = {
  usage: 'audit',
  description: 'list the audit trail, oldest first',
  options: [
    ...listOptions(
      new Option('--actor <name>', 'only by this actor'),
      new Option('--approved-by <name>', 'only deletions that this person approved'),
      oneOf(new Option('--action <action>', 'only this action'), AUDIT_ACTIONS),
      oneOf(new Option('--outcome <outcome>', 'only this outcome'), AUDIT_OUTCOMES),
      new Option('--with-dependents', 'with --name: also the records of what that object owned or took along'),
      new Option('--follow', 'keep printing new records'),
      new Option(
        '--count-by <field,…>',
        'count the records by cluster, namespace, kind, name, policy, owner, actor, approvedBy, action, outcome, reason, plan, hour, day or month (UTC)',
      ).argParser((fields: string, earlier?: string) => (earlier === undefined ? fields : `${earlier},${fields}`)),
    ),
    output('ndjson', 'csv'),
  ],
  load: async () => (await import('./action.js')).audit,
  subcommands: [
    {
      usage: 'verify',
      description: 'check that no audit record was changed, and print the latest hash',
      options: [new Option('--anchor <hash>', 'a hash printed earlier, which must still be in the chain')],
      load: async () => (await import('./action.js')).verify,
    },
  ],
};
