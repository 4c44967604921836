// A page of groups of findings, the largest first.
import type { FindingFilter, FindingGroups, Verdict } from '#contracts';
import { type Conditions, foreignCursor } from '../db/conditions.js';

const DEFAULT_PAGE = 25;
const CURSOR = /^(\d{1,15}):(-1|\d{1,16})$/;

export interface GroupPage {
  readonly limit: number;
  /** The last group of the page before. */
  readonly last?: { readonly size: string; readonly key: string };
}

type Group = Record<Verdict, number> & { key: string; count: number; ids: string[] };
/** A page has one row more than its limit if another follows. One without groups is one row, which has only the totals. */
export type GroupRow = FindingGroups['total'] & (Group | { key: null });

export function groupPageOf({ cursor, limit = DEFAULT_PAGE }: FindingFilter): GroupPage {
  if (cursor === undefined) return { limit };
  const [, size, key] = CURSOR.exec(cursor) ?? [];
  if (size === undefined || key === undefined) throw foreignCursor();
  return { limit, last: { size, key } };
}

export const groupsAfter = ({ last }: GroupPage, size: string, key: string, where: Conditions): string =>
  last ? `(-${size}, ${key}) > (-${where.bind(last.size)}::bigint, ${where.bind(last.key)}::bigint)` : 'true';
