import type { Pause } from '../api/pauses.js';
import type { RestoredObject } from '../api/restored.js';
import type { Plan, PlannedObject } from '../api/shapes.js';
import type { ApprovalReason } from '../findings.js';
import type { ObjectRef } from '../refs.js';

export type PlanNotificationType =
  'plan.waiting' | 'plan.needs-approval' | 'plan.failing' | 'plan.finished' | 'plan.put-back';
export type ClusterNotificationType = 'cluster.blind' | 'cluster.seeing';
/** Its field is called `occasion` in stored notifications, and in the webhook's summary. */
export type NotificationType = PlanNotificationType | ClusterNotificationType;

/** A plan as it was when the notification was queued. Its size does not grow with the plan's. */
export interface NotifiedPlan extends Omit<
  Plan,
  'objects' | 'contents' | 'knockOn' | 'revision' | 'reason' | 'paused'
> {
  /** It has other objects too, which this receiver is not told of, and which are not counted. */
  readonly partial?: true;
  /** The pauses that hold it. A notification that was stored before pauses had ids has only their scopes. */
  readonly pauses: readonly Partial<Pause>[];
  /** `stuck` are among the deleted, and `failing` among the pending. */
  readonly counts: Readonly<Record<'pending' | 'failing' | 'deleted' | 'alreadyGone' | 'refused' | 'stuck', number>>;
  /** A few, with those that need attention first. */
  readonly objects: readonly PlannedObject[];
}

/** What became of a plan's objects whose owner returned while they were being deleted. */
export interface NotifiedPutBack {
  /** `back` has those that exist again, whoever made them. */
  readonly counts: Readonly<Record<'back' | 'pending' | 'failed', number>>;
  /** A few, the failed ones first. */
  readonly objects: readonly RestoredObject[];
}

export interface NotifiedCluster {
  readonly name: string;
  readonly blindSince: string;
  readonly reason: string;
}

export interface ExpiringObject extends ObjectRef {
  /** The end of its lifetime, or of a snooze that outlasts it. */
  readonly expiresAt: string;
  /** Why deleting it would need approval. The budget may yet add to that. */
  readonly needs: readonly ApprovalReason[];
}

/** Objects in one cluster that one policy will delete, unless something changes. */
export interface NotifiedExpiries {
  readonly policy: string;
  readonly cluster: string;
  readonly count: number;
  /** Those that expire first. */
  readonly objects: readonly ExpiringObject[];
}

/** Replaces the notifications that exceed a channel's rate limit. */
export interface NotificationSummary {
  readonly occasions: readonly {
    readonly occasion: NotificationType;
    readonly count: number;
    /** The first few plans' ids or clusters' names. */
    readonly subjects: readonly string[];
  }[];
  readonly policies: readonly string[];
}

export type Notification =
  | { readonly occasion: PlanNotificationType; readonly plan: NotifiedPlan; readonly putBack?: NotifiedPutBack }
  | { readonly occasion: ClusterNotificationType; readonly cluster: NotifiedCluster }
  | { readonly occasion: 'object.expiring'; readonly expiring: NotifiedExpiries }
  | { readonly occasion: 'summary'; readonly summary: NotificationSummary };

/** Raised when a field of the webhook's JSON format is removed or changes its meaning. */
export const NOTIFICATION_VERSION = 1;

/** Something that has happened, and that has no row in the outbox yet. */
export interface PendingNotification {
  /** The same for every replica, and after a restart. */
  readonly key: string;
  readonly occasion: NotificationType;
  /** The plan's id, or the cluster's name. */
  readonly subject: string;
  readonly cluster: string;
  readonly policy?: string;
}

/** What one receiver was sent in the last minute. */
export interface RecentNotifications {
  readonly singles: number;
  readonly summaries: number;
  /** Of expiries. They are counted apart, so that they never crowd out news of a plan. */
  readonly warnings: number;
}
