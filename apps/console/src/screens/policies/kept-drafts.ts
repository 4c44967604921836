// Every keystroke is kept in this browser, since the URL follows only after a pause and is gone once the page is left.
import { useMemo } from 'react';
import { Stored, useStored } from '../../stored.js';

export interface KeptDraft {
  readonly text: string;
  readonly time: string;
  /** The policy or the example that it was started from. */
  readonly original: string;
  /** The draft that the URL held then. */
  readonly linked?: string;
}

interface KeptDrafts {
  /** The newest first. */
  readonly drafts: readonly KeptDraft[];
  /** Drops only the draft with the `earlier` text, so one tab never overwrites another's. */
  readonly replace: (earlier: string, draft?: Omit<KeptDraft, 'time'>) => void;
}

/** They outlive the editor, for a browser that forbids storage. */
const stores = new Map<string, Stored>();

function storeOf(policy: string): Stored {
  const stored = stores.get(policy) ?? new Stored(`gleaner.drafts.${policy}`);
  stores.set(policy, stored);
  return stored;
}

const read = (json = '[]'): KeptDraft[] => JSON.parse(json) as KeptDraft[];

/** The drafts of one policy, or of new ones. */
export function useKeptDrafts(policy = ''): KeptDrafts {
  const stored = storeOf(policy);
  const json = useStored(stored);
  return useMemo(
    () => ({
      drafts: read(json),
      replace(earlier, draft) {
        const others = read(stored.get()).filter(({ text }) => text !== earlier && text !== draft?.text);
        const isWorthKeeping = draft && draft.text !== draft.original && draft.text.trim() !== '';
        const all = isWorthKeeping ? [{ ...draft, time: new Date().toISOString() }, ...others] : others;
        stored.set(all.length > 0 ? JSON.stringify(all) : undefined);
      },
    }),
    [stored, json],
  );
}

/**
 * The draft to go on with when the editor opens: the newest, or under a link the one that was typed just after it.
 * One that began from an older policy is only offered, since saving it would undo what has changed since.
 */
export const resumed = (drafts: readonly KeptDraft[], original: string, linked?: string): KeptDraft | undefined =>
  drafts.find((each) => each.original === original && (linked === undefined || each.linked === linked));
