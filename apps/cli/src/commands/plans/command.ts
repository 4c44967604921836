import { Option } from 'commander';
import { PLAN_STATES } from '#contracts';
import type { Definition } from '#options';
import { listOptions, oneOf, output } from '../../options.js';

export const plansCommand: Definition = {
  usage: 'plans',
  description: 'list deletion plans, oldest first',
  options: [
    ...listOptions(
      oneOf(new Option('--state <state>', 'only in this state'), PLAN_STATES),
      new Option('--failing', 'only those that cannot go on, such as for lack of a right'),
    ),
    output(),
  ],
  load: async () => (await import('./action.js')).plans,
};
