import { type Command, Option } from 'commander';
import { connectionOptions, filterOptions, limit, output } from '../options.js';
import { add } from './add.js';

export function addQueries(root: Command): void {
  const queries = () => import('../commands/queries.js');
  const listing = (...own: Option[]): Option[] => [...filterOptions(), ...own, limit(), ...connectionOptions()];
  root.commandsGroup('Ask a Gleaner that runs, or has run:');
  add(
    root,
    'status',
    'clusters, streams, lag and policies, and what is blind',
    [...connectionOptions(), output()],
    async () => (await queries()).status,
  );
  const verdicts = [
    new Option('--verdict <verdict>', 'only this verdict'),
    new Option('--reason <reason>', 'only this reason, such as OwnerDeleted'),
    new Option(
      '--search <text>',
      "only with this text in the name, namespace or kind, or in the deciding owner's name",
    ),
    new Option('--all', 'what is Owned too'),
  ];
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
    new Option('--approved-by <name>', 'only deletions that this person approved'),
    new Option('--action <action>', 'only this action, such as Delete'),
    new Option('--outcome <outcome>', 'only this outcome, such as Deleted'),
    new Option('--follow', 'go on printing new records'),
    new Option(
      '--count-by <field,…>',
      'count the records by cluster, namespace, kind, name, policy, owner, actor, approvedBy, action, outcome, reason, plan, hour, day or month (UTC)',
    ).argParser((fields: string, earlier?: string) => (earlier === undefined ? fields : `${earlier},${fields}`)),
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
