import { Option } from 'commander';
import type { Definition } from '#options';
import { limit, objectOptions, output } from '../../options.js';

export const historyCommand: Definition = {
  usage: 'history <kind/name>',
  description: "list an object's changes, oldest first",
  options: [
    ...objectOptions(
      new Option('--order <order>', 'which events come first (default: oldest)').choices(['oldest', 'newest']),
      limit(),
    ),
    output(),
  ],
  load: async () => (await import('./action.js')).history,
};
