// The windows in force. Whatever decides on a deletion asks them with the clock. `closed_windows` is for SQL, and can
// be a second behind.
import { type Plan, type WindowEntry, iso } from '#contracts';
import { type DeletionWindow, type WindowScope, holdAt } from '#ownership';
import { compileWindow } from '#policy';
import type { Sql } from '../db/database.js';

export interface WindowSet {
  readonly revision: string;
  readonly entries: readonly WindowEntry[];
  /** In the same order. */
  readonly windows: readonly DeletionWindow[];
}

const NONE: WindowSet = { revision: '', entries: [], windows: [] };
let compiled = NONE;

/** The windows of a revision, if this process has them at hand. */
export const compiledWindows = (revision?: string | null): WindowSet | undefined =>
  revision === compiled.revision ? compiled : undefined;

export async function readWindows(sql: Sql): Promise<WindowSet> {
  const known = compiled;
  const [row] = await sql.rows<{ revision: string; entries: WindowEntry[] | null }>(
    'select revision, case when revision <> $1 then entries end as entries from window_sources',
    known.revision,
  );
  if (!row) return NONE;
  const { revision, entries } = row;
  return entries ? (compiled = { revision, entries, windows: entries.map(compileWindow) }) : known;
}

/** Whether a closed window applies to the plan `p`. */
export const WINDOW_CLOSED = `exists (select from closed_windows w where p.cluster like any(w.clusters) and p.policy like any(w.policies))`;

/** What holds a plan whose grace period has ended by the time. */
export function heldFields(
  windows: readonly DeletionWindow[],
  scope: WindowScope,
  time: number,
): Pick<Plan, 'closedWindows' | 'opensAt'> {
  const hold = holdAt(windows, scope, time);
  return hold ? { closedWindows: [...hold.windows], opensAt: iso(hold.opensAt) } : {};
}
