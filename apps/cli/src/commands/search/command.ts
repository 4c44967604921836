import { Option } from 'commander';
import type { Definition } from '#options';
import { connectionOptions, limit, namespace, output } from '../../options.js';

export const searchCommand: Definition = {
  usage: 'search <text...>',
  description: 'find objects, live or gone, by any part of a name',
  options: [
    new Option('--cluster <name>', 'only in this cluster'),
    namespace(),
    new Option('--kind <kind>', 'only objects of this kind'),
    new Option('--exact', 'only objects whose whole name is the one given'),
    limit(),
    ...connectionOptions(),
    output(),
  ],
  load: async () => (await import('./action.js')).search,
};
