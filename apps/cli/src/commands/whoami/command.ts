import type { Definition } from '#options';
import { connectionOptions, output } from '../../options.js';

export const whoamiCommand: Definition = {
  usage: 'whoami',
  description: 'show your name, your roles, and where they hold',
  options: [...connectionOptions(), output()],
  load: async () => (await import('./action.js')).whoami,
};
