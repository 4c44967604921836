import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import type { ApplyFlags } from './commands/apply.js';
import type { ScanFlags } from './commands/scan.js';
import {
  clusterOptions,
  dataDir,
  from,
  keepBackups,
  namespace,
  output,
  policyOptions,
  reason,
  repeatable,
  setting,
} from './options.js';
import { printable } from './output/text.js';
import { add } from './program/add.js';
import { addDecisions } from './program/decisions.js';
import { addPast } from './program/past.js';
import { addPolicies } from './program/policies.js';
import { addQueries } from './program/queries.js';
import { addRbac } from './program/rbac.js';
import { addReplay } from './program/replay.js';
import { addServices } from './program/services.js';

/** `--apply` is the whole pipeline, which a plain scan should not have to load. */
async function scanOrApply(
  flags: ScanFlags & Omit<ApplyFlags, 'output'> & { apply?: boolean },
  command: Command,
): Promise<void> {
  if (flags.apply) {
    if (flags.output === 'html') {
      const fix = command.getOptionValueSource('output') === 'env' ? 'unset GLEANER_OUTPUT' : 'leave out -o html';
      command.error(`--apply writes no HTML report; ${fix}, or leave out --apply to get the report`);
    }
    return (await import('./commands/apply.js')).apply({ ...flags, output: flags.output });
  }
  if (flags.approve) command.error('--approve deletes, so it needs --apply too');
  return (await import('./commands/scan.js')).scan(flags);
}

export function program(): Command {
  const { version, description } = createRequire(import.meta.url)('../../../../package.json') as Record<string, string>;
  const root = new Command('gleaner')
    .description(description ?? '')
    .version(version ?? '')
    .exitOverride()
    .configureOutput({
      outputError: (text, write) =>
        write(
          `gleaner: ${printable(
            text
              .replace(/^error: /, '')
              // The value of a mistyped flag may be a password.
              .replace(/^(unknown option '[^=']*)=.*'/s, "$1'")
              .trim()
              .replaceAll('\n', ' ')
              .replace(/\.$/, ''),
          )}; see --help\n`,
        ),
    });

  root.commandsGroup('Look once:');
  const scanOptions = [
    ...clusterOptions(),
    ...policyOptions(),
    namespace(),
    from(),
    new Option('--all', 'what is Owned too'),
    repeatable(setting('--fail-on <verdicts>', 'exit with 3 on any of orphan,stray,unknown'), true),
    new Option('--apply', 'delete what you confirm, plan by plan, with backups and a trail'),
    repeatable(
      new Option(
        '--approve <owner>',
        "with --apply: confirm this owner's plans, and no others; [KIND/][NAMESPACE/]NAME[@CLUSTER] or a UID; repeatable",
      ),
    ),
    reason(),
    dataDir(),
    keepBackups(),
    output('html'),
  ];
  add(root, 'scan', 'find leaks in one pass, with no server and no history', scanOptions, () =>
    Promise.resolve(scanOrApply),
  );
  addServices(root);
  addQueries(root);
  addPast(root);
  addReplay(root);
  addDecisions(root);
  addPolicies(root);
  addRbac(root);
  return root;
}
