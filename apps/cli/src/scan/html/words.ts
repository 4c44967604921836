// Verdicts and reasons, for a reader who has never used Gleaner.
import type { Reason, Verdict } from '#contracts';

export const VERDICT_WORDS: Record<Verdict, string> = {
  Orphan: 'Its owner is gone, or no longer wants it.',
  Stray: 'It names an owner that does not exist.',
  Unknown: 'It could not be judged.',
  Kept: 'Something protects it from deletion.',
  Owned: 'A live owner wants it.',
};

export const REASON_WORDS: Record<Reason, string> = {
  OwnerAlive: 'The owner exists',
  Shared: 'Shared by several owners',
  OwnerDeleted: 'The owner was deleted',
  OwnerReplaced: 'The owner was replaced by another of its name',
  Unwanted: 'No longer wanted by the owner',
  Dropped: 'No longer picked by the owner',
  Superseded: 'Superseded by something newer',
  OwnerNeverSeen: 'The owner was not found',
  Blind: 'Something could not be read',
  ExpressionFailed: 'An expression in the policy failed',
  OwnerKindMissing: "The owner's kind is missing",
  Released: 'Left behind on purpose',
  Protected: 'Marked to be kept, or part of the system',
  OwnedElsewhere: 'Held by another owner',
  InUse: 'Still in use',
  ContainsKept: 'Holds something that must be kept',
};
