import { toSecond } from './saying.js';

/** What every answer about the past says once unlinked history has been pruned. */
export const unlinkedPruned = (before: string): string =>
  `Objects that no policy linked are not kept if they were deleted before ${toSecond(before)}.`;

export const unlinkedPrunedInReplay = (before: string): string =>
  `${unlinkedPruned(before)} A new policy might have deleted them, or taken them for owners or users, and the replay cannot show that.`;
