import { type Command, Option } from 'commander';
import { connectionOptions, output, policyOptions, reason, repeatable } from '../options.js';
import { kafkaOptions } from '../settings/connections.js';
import { add } from './add.js';

const range = (): Option[] => [
  new Option('--since <time>', 'from this time, or this long ago (1h), with a snapshot of what came before'),
  new Option('--until <time>', 'up to this time, or this long ago'),
];

export function addReplay(root: Command): void {
  const commands = () => import('../commands/replay.js');
  // Without their variables: those configure a service, and must not turn a replay into a "what if".
  const whatIf = policyOptions().map((option) =>
    Object.assign(option, {
      envVar: undefined,
      description: option.description.replace(/\(default: the default.*/, '(default: those in the log)'),
    }),
  );
  const wholeLog = ['policy', 'pack', 'since', 'until', 'from', 'fromKafka'];
  const options = [
    ...whatIf,
    ...range(),
    new Option('--from <file>', 'replay an export instead; - is standard input').conflicts('fromKafka'),
    new Option('--from-kafka', 'replay the topic gleaner.events instead'),
    ...kafkaOptions(false),
    repeatable(new Option('--offset <[partition:]offset>', 'with --from-kafka: start here; repeatable'), true),
    new Option('--verify', 'compare the stored state with the log').conflicts([...wholeLog, 'rebuild']),
    new Option('--rebuild', 'make the stored state again from the log').conflicts(wholeLog),
    new Option('--yes', 'with --rebuild: do not ask'),
    reason(),
    ...connectionOptions(),
    output(),
  ];
  add(
    root,
    'replay',
    'what the recorded events would have had deleted; --policy asks "what if"',
    options,
    async () => (await commands()).replay,
  );
  add(
    root,
    'export',
    'print the log as NDJSON, for `replay --from`',
    [...range(), ...connectionOptions()],
    async () => (await commands()).exportLog,
  );
}
