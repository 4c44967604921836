import { type Pause, pauseInWords } from '#contracts';
import { age } from './views.js';

export function pauseText(pause: Pause): string {
  const { cluster, policy, actor, reason, time, until } = pause;
  const what =
    [cluster && `cluster ${cluster}`, policy && `policy ${policy}`].filter(Boolean).join(', ') || 'everything';
  const over = until !== undefined && Date.parse(until) <= Date.now() ? '; it ends as soon as Gleaner runs' : '';
  return `Paused: ${what}, by ${actor}, ${age(time)} ago${reason ? `: ${reason}` : ''} (${pauseInWords(pause)}${over})`;
}
