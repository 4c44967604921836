import type { Command, Option } from 'commander';
import { withOptions } from '../options.js';

/** Commander has checked the flags against the options beside each handler, which is what makes `never` fit. */
type Handler = (...argumentsThenFlags: never[]) => Promise<void> | void;

export function add(
  parent: Command,
  usage: string,
  description: string,
  options: readonly Option[],
  load: () => Promise<Handler>,
): Command {
  return withOptions(parent.command(usage).description(description), options).action(async (...given: unknown[]) =>
    (await load())(...(given as never[])),
  );
}
