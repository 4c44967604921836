import { z } from 'zod';
import { objectRef } from '../refs.js';
import { pageParameters, text } from './filters.js';

/** How many objects a search gives unless it is asked for another number. */
export const SEARCH_PAGE = 100;

export const searchQuery = z.strictObject({
  text: text
    .refine((words) => words.trim() !== '', 'it is empty')
    .describe(
      'Any part of a name in any letter case, a UID, or an object as Gleaner prints it: `shop/login`, `Team red`, `team/red`',
    ),
  cluster: text.optional(),
  namespace: text.optional().describe('A Namespace counts as being in itself'),
  kind: text.optional(),
  exact: z.stringbool('use true or false').optional().describe('Only objects whose whole name is the one given'),
  limit: pageParameters.limit.optional().describe(`The default is ${SEARCH_PAGE}`),
  cursor: pageParameters.cursor.optional(),
});
export type SearchQuery = z.infer<typeof searchQuery>;

export const foundObject = z.object({
  object: objectRef,
  state: z
    .enum(['Live', 'Terminating', 'Gone', 'Forgotten'])
    .describe('Forgotten: its cluster was replaced or retired'),
  createdAt: z.string().optional().describe('Absent if only the audit trail or a backup knows the object'),
  goneAt: z.string().optional().describe('When it was seen to be gone'),
});
export type FoundObject = z.infer<typeof foundObject>;

export const searchResults = z.object({
  items: z
    .array(foundObject)
    .describe(
      'Whole names first. Within each group, the most recently recorded first, and last those that only the audit trail or a backup knows',
    ),
  next: z.string().optional().describe('The cursor of the following page'),
  unlinkedPrunedBefore: z
    .string()
    .optional()
    .describe('Deleted objects that no policy linked may be missing if they went before this time.'),
});
export type SearchResults = z.infer<typeof searchResults>;
