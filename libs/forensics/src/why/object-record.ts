import type { AuditRecord, BlindSpell, ObjectQuery, ObjectRef, OwnerRef, Pause, Rejection } from '#contracts';
import type { DeletionWindow } from '#ownership';
import type { Coverage } from './coverage.js';
import type { Life } from './life.js';
import type { PlanFacts } from './plan-status.js';
import type { WrittenPolicy } from './silences.js';
import type { DatedFinding } from './verdicts.js';

/** What stands behind the deciding finding: the object's own, or that of the container with which Gleaner deleted it. */
export interface Decision {
  readonly deciding: DatedFinding;
  readonly policy?: WrittenPolicy;
  readonly owners: readonly { readonly owner: OwnerRef; readonly life?: Life; readonly successor?: ObjectRef }[];
  readonly plan?: PlanFacts;
  /** The plan's approvals and rejections, later ones too. */
  readonly decisions: readonly AuditRecord[];
  readonly pauses: readonly Pause[];
  readonly windows: readonly DeletionWindow[];
  /** The record of the snooze that keeps the object. */
  readonly snooze?: AuditRecord;
  /** The rejection that keeps the object, if it still stands. */
  readonly rejection?: Rejection;
}

/** The plan whose rejection is the reason for a finding. */
export const rejectedPlanOf = ({ finding: { evidence } }: DatedFinding): string | undefined =>
  evidence?.cause?.type === 'Rejected' ? evidence.cause.plan : undefined;

/** The plan whose snooze is the reason for a finding. */
export const snoozedPlanOf = ({ finding: { evidence } }: DatedFinding): string | undefined =>
  evidence?.veto?.type === 'Snoozed' ? evidence.veto.plan : undefined;

/** All that is recorded about one name. Unless a field says otherwise, it is as of `at`. */
export interface ObjectRecord {
  readonly query: ObjectQuery;
  readonly at?: number;
  readonly now: number;
  readonly prunedBefore?: string;
  readonly unlinkedPrunedBefore?: string;
  readonly coverage: Coverage;
  readonly policies: readonly WrittenPolicy[];
  readonly life?: Life;
  /** With `life`, oldest first. */
  readonly incarnations: readonly Life[];
  readonly moreIncarnations: boolean;
  /** The deciding one first. */
  readonly findings: readonly DatedFinding[];
  readonly evidence?: Decision;
  /** What `usesOf` gives. It is known only for the present. */
  readonly uses?: ReadonlyMap<string, string>;
  /** Of itself and its deciding owner, the UIDs that have a backup as an owner, and whose names are free now. */
  readonly restorableOwners?: readonly string[];
  readonly trail: readonly AuditRecord[];
  readonly moreTrail: boolean;
  readonly blindPeriods: readonly BlindSpell[];
}
