import { type WindowEntry, type WindowState, iso } from '#contracts';
import { type DeletionWindow, outlookOf } from '#ownership';
import { fieldName } from '../language/issues.js';
import { type KnownNames, scopeWarnings, windowWarnings } from './warnings.js';

/** The windows as people are shown them. `windows` are the compiled `entries`. */
export function windowStates(
  { entries, windows }: { entries: readonly WindowEntry[]; windows: readonly DeletionWindow[] },
  known: KnownNames,
  now: number,
): WindowState[] {
  return windows.flatMap((window, i) => {
    const entry = entries[i];
    if (!entry) return [];
    const { problem } = window;
    if (problem !== undefined) return { ...entry, problem, open: false, warnings: [] };
    const outlook = outlookOf(window, now, windows);
    const own = windowWarnings(entry.spec ?? {}, outlook).map(({ path, message }) => `${fieldName(path)}: ${message}`);
    const { open, opensAt, closesAt } = outlook;
    return {
      ...entry,
      open,
      opensAt: iso(opensAt),
      closesAt: iso(closesAt),
      warnings: [...own, ...scopeWarnings(window, known)],
    };
  });
}
