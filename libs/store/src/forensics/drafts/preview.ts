import type { DraftPreview } from '#contracts';
import { type Merged, Preview } from '#forensics';
import type { DeletionWindow } from '#ownership';
import type { Database } from '../../db/database.js';
import { ROWS_A_SHORT_READ } from '../../db/pieces.js';
import { readLiving } from './living.js';
import { OutOfTime, PacedSource } from './paced-source.js';
import { planRecord } from './plan-record.js';
import { readWatched } from './watched.js';

/** Pages start small and double, so that even a costly policy has something to show when the time is up. */
const PAGE = { first: 8, largest: ROWS_A_SHORT_READ };

export interface PreviewLimits {
  readonly objects: number;
  readonly ms: number;
  /** Awaited often, so that the caller can do other work, or stop it by throwing. */
  readonly breathe: () => Promise<void>;
}

/** What a draft would change now. `windows` are the draft's. */
export async function previewDraft(
  database: Database,
  policies: Merged,
  limits: PreviewLimits,
  windows?: readonly DeletionWindow[],
): Promise<DraftPreview> {
  const preview = await database.read(
    async (sql) => new Preview(policies, await readWatched(sql), await sql.now(), windows),
  );
  const complete = await examineAll(database, preview, limits);
  const deletions = await database.longRead(async (sql) => preview.deletions.result(await planRecord(sql)));
  return { ...preview.result(complete), deletions, scope: database.scope };
}

/** False if it stopped at a limit. Owners are read after their dependents, as when the planner judges. */
async function examineAll(database: Database, preview: Preview, limits: PreviewLimits): Promise<boolean> {
  const source = new PacedSource(database, limits.breathe, performance.now() + limits.ms);
  try {
    for (const streams of preview.rounds())
      for (let [after, size] = ['0', PAGE.first]; ; size = Math.min(size * 2, PAGE.largest)) {
        const facts = await database.read((sql) => readLiving(sql, streams, after, size));
        const left = limits.objects - preview.examined;
        await preview.examine(facts.slice(0, left), source, source.isPauseDue);
        if (facts.length > left) return false;
        const last = facts[size - 1];
        if (!last) break;
        after = last.id;
      }
    return true;
  } catch (error) {
    if (error instanceof OutOfTime) return false;
    throw error;
  }
}
