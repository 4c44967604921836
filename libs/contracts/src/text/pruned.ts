import { toSecond } from './saying.js';

/** What every answer about the past says once unlinked history has been pruned. */
export const unlinkedPruned = (before: string): string =>
  `Objects that no policy linked are not kept if they were deleted before ${toSecond(before)}.`;
