import { InvalidArgumentError, type Option } from 'commander';
import { setting } from './options.js';

export const webhookOptions = (): Option[] => [
  setting('--webhook-format <format>', 'what is posted to GLEANER_WEBHOOK_URL')
    .choices(['json', 'slack'])
    .default('json'),
  setting('--receivers <file>', 'more webhooks, chosen by cluster, policy and namespace; reloaded when it changes'),
];
export const eventOptions = (): Option[] => [
  setting('--kubernetes-events <on|off>', 'write an Event for each plan outside Audit')
    .argParser(onOrOff)
    .default('on'),
];

function onOrOff(value: string): 'on' | 'off' {
  if (/^(1|true|yes|on)$/i.test(value)) return 'on';
  if (/^(0|false|no|off)$/i.test(value)) return 'off';
  throw new InvalidArgumentError('Use on or off.');
}
