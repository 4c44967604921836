import type { Pause } from '#contracts';
import { age } from './views.js';

export function pauseText({ cluster, policy, actor, reason, time }: Pause): string {
  const what =
    [cluster && `cluster ${cluster}`, policy && `policy ${policy}`].filter(Boolean).join(', ') || 'everything';
  return `Paused: ${what}, by ${actor}, ${age(time)} ago${reason ? `: ${reason}` : ''}`;
}
