import type { DraftPreview } from '#contracts';
import { type AnswerSheet, type FactSource, type Merged, Preview } from '#ownership';
import type { Database } from '../database.js';
import { RecordedSource } from '../recorded-source.js';
import { readLiving } from './living.js';
import { readWatched } from './watched.js';

/** The objects of a page share their answers, which are read after them, as when the planner judges. */
const PAGE = 2000;
/** How long to judge between two breaths. What one object costs depends on the policy, so slices are sized as they go. */
const SLICE_MS = 50;
const LARGEST_SLICE = 500;

export interface PreviewLimits {
  readonly objects: number;
  readonly ms: number;
  /** Awaited often, so that the caller can do other work, or stop it by throwing. */
  readonly breathe: () => Promise<void>;
}

/** What a draft would change now. It holds a connection only while it reads, never while it judges. */
export async function previewDraft(database: Database, policies: Merged, limits: PreviewLimits): Promise<DraftPreview> {
  const end = performance.now() + limits.ms;
  const preview = new Preview(policies, await database.read(readWatched), await database.read((sql) => sql.now()));
  const source: FactSource = { answer: (queries) => database.read((sql) => new RecordedSource(sql).answer(queries)) };
  for (const streams of preview.rounds())
    for (let [after, size]: [string | undefined, number] = ['0', 1]; after !== undefined;) {
      const from: string = after;
      const facts = await database.read((sql) => readLiving(sql, streams, from, PAGE));
      after = facts[PAGE - 1]?.id;
      const sheet: AnswerSheet = new Map();
      while (facts.length > 0) {
        await limits.breathe();
        const [start, left] = [performance.now(), limits.objects - preview.examined];
        if (left <= 0 || start >= end) return preview.result(false);
        await preview.examine(facts.splice(0, Math.min(size, left)), source, sheet);
        size = performance.now() - start > SLICE_MS ? Math.ceil(size / 2) : Math.min(size * 2, LARGEST_SLICE);
      }
    }
  return preview.result(true);
}
