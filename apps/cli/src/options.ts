import { InvalidArgumentError, Option } from 'commander';
import { dataDir, repeatable, setting, wholeNumber } from '#options';

export type Format = 'table' | 'wide' | 'json' | 'yaml' | 'ndjson' | 'csv' | 'dot' | 'mermaid';

/** HTML is no `Format`, so that the printers of lists cannot be handed it. */
export function output(...more: (Format | 'html')[]): Option {
  const formats: string[] = ['table', 'wide', 'json', 'yaml', ...more];
  return setting('-o, --output <format>', 'how to print')
    .choices(formats)
    .argParser((value) => {
      if (formats.includes(value)) return value;
      const hint = value === 'html' ? 'Only gleaner scan writes HTML. ' : '';
      throw new InvalidArgumentError(`${hint}Allowed choices are ${formats.join(', ')}.`);
    })
    .default('table');
}

export const from = (): Option =>
  repeatable(setting('--from <[name=]file>', 'read a kubectl dump instead; repeatable, - is standard input'));
export const reason = (): Option => new Option('--reason <text>', 'why, for the audit trail');
export const namespace = (): Option => new Option('-n, --namespace <name>', 'only in this namespace');

export const connectionOptions = (): Option[] => [
  setting('--server <url>', 'the API of `gleaner run` or `gleaner planner`; put its token in GLEANER_TOKEN'),
  setting('--server-ca <file>', "that server's CA certificate, or its own certificate, in PEM (default: the system's)"),
  dataDir(),
];

export const filterOptions = (): Option[] => [
  new Option('--cluster <name>', 'only in this cluster'),
  namespace(),
  new Option('--kind <kind>', 'only objects of this kind'),
  new Option('--name <name>', 'only objects of this name'),
  new Option('--policy-name <name>', 'only under this policy'),
  new Option('--owner <[kind/]name>', 'only with this owner, by name or UID'),
  new Option('--plan <id>', 'only in this plan'),
  new Option('--since <time>', 'from this time or date, or this long ago (1h)'),
  new Option('--until <time>', 'up to and including this time or date, or this long ago'),
];

export const limit = (): Option => new Option('--limit <count>', 'at most this many').argParser(wholeNumber);

/** For the commands that list: the filters, the command's own options, and where to ask. */
export const listOptions = (...own: Option[]): Option[] => [
  ...filterOptions(),
  ...own,
  limit(),
  ...connectionOptions(),
];

/** For the commands that are about one object. */
export const objectOptions = (...own: Option[]): Option[] => [
  new Option('--cluster <name>', 'only in this cluster'),
  namespace(),
  new Option('--uid <uid>', 'only the object with this UID, where a name was used more than once'),
  new Option('--at <time>', 'as of this time, or this long ago (1h)'),
  ...own,
  ...connectionOptions(),
];

/** For the commands that record a person's decision. */
export const decisionOptions = (...own: Option[]): Option[] => [...own, reason(), ...connectionOptions(), output()];

export const planChoiceOptions = (): Option[] => [
  ...filterOptions(),
  new Option('--yes', 'with filters: do not ask for confirmation'),
];

export const pauseScopeOptions = (): Option[] => [
  new Option('--cluster <name>', 'only in this cluster'),
  new Option('--policy-name <name>', 'only under this policy'),
];

export const logRangeOptions = (): Option[] => [
  new Option('--since <time>', 'from this time, or this long ago (1h), with a snapshot of what came before'),
  new Option('--until <time>', 'up to and including this time or date, or this long ago'),
];

/** Names the values for help and completion. The command checks them itself, in any letter case. */
export const oneOf = (option: Option, values: readonly string[]): Option =>
  Object.assign(option, { argChoices: [...values] });
