// The words of previews and replays.
import { type Waits, formatDuration } from '#contracts';
import { holdInWords } from '../windows/words.js';
import { approvalWords } from './approval.js';

/** As in "it needs approval because it deletes a volume; it has a grace period of 5m". */
export function waitWords(waits: Waits): string {
  const { cause, needs, graceSeconds, paused, blind } = waits;
  const clauses = [
    needs.length > 0 && `it needs approval because ${approvalWords(needs, cause)}`,
    graceSeconds > 0 && `it waits out a grace period of ${formatDuration(graceSeconds * 1000)}`,
    holdInWords(waits),
    paused && 'a pause holds it',
    blind && `it is held while ${blind}`,
  ];
  return clauses.filter(Boolean).join('; ') || 'it waits for nothing';
}
