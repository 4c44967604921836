import { type Command, Option } from 'commander';
import { connectionOptions, limit, namespace, output, wholeNumber } from '../options.js';
import { add } from './add.js';

const naming = (...own: Option[]): Option[] => [
  new Option('--cluster <name>', 'only in this cluster'),
  namespace(),
  new Option('--uid <uid>', 'only this incarnation of the name'),
  new Option('--at <time>', 'as of this time, or this long ago (1h)'),
  ...own,
  ...connectionOptions(),
];

export function addPast(root: Command): void {
  root.commandsGroup('Look back:');
  add(
    root,
    'why <kind/name>',
    'why an object was deleted, or was not',
    [...naming(), output()],
    async () => (await import('../commands/why.js')).why,
  );
  add(
    root,
    'history <kind/name>',
    "an object's events, oldest first",
    [...naming(limit()), output()],
    async () => (await import('../commands/history.js')).history,
  );
  const shaping = naming(
    new Option('--direction <way>', 'owners, dependents or both').choices(['up', 'down', 'both']),
    new Option('--depth <count>', 'how many steps away').argParser(wholeNumber),
    new Option('--fan-out <count>', 'how many dependents of one owner').argParser(wholeNumber),
    new Option('--max-nodes <count>', 'how many objects in all').argParser(wholeNumber),
    new Option('--if-deleted', 'what deleting it now would take, and what would stay'),
  );
  add(
    root,
    'tree <kind/name>',
    'owners above and dependents below',
    [...shaping, output('dot', 'mermaid')],
    async () => (await import('../commands/tree.js')).tree,
  );
}
