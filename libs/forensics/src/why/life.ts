import type { Attribution, AuditEntry, Authorship, ObjectRef, Snapshot } from '#contracts';
import type { Fact } from '#ownership';

/** A `Delete` record. */
export interface Attempt extends AuditEntry {
  readonly time: string;
}

/** What was recorded of one object at the time asked about. Times are milliseconds since 1970. */
export interface Life {
  readonly object: ObjectRef;
  /** Absent when only the audit trail or a backup knows of it, or it had not been seen yet. */
  readonly version?: { readonly object: Snapshot; readonly paths: readonly string[]; readonly seenAt: number };
  readonly firstSeenAt?: number;
  /** When a dead UID came back, as after a restore of etcd. */
  readonly reappearedAt?: number;
  readonly gone?: { readonly at: number; readonly after?: number; readonly via?: 'list' | 'watch' };
  readonly forgottenAt?: number;
  readonly orphaning: boolean;
  /** Oldest first, without failures. */
  readonly attempts: readonly Attempt[];
  /** The settled intent, which outlasts the trail's records. `sent`: it got as far as `Intended`. */
  readonly intent?: Attempt & { readonly sent: boolean };
  /** The object that Gleaner deleted, if the audit trail says that this one went with it. */
  readonly takenWith?: ObjectRef;
  /** The backups that hold it now. `target` is the UID of itself or its container. */
  readonly backups: readonly { readonly plan: string; readonly target: string; readonly restorable: boolean }[];
  /** Its Namespace, its CRD and what it went with, and the owners in its ownerReferences, as far as they are recorded. */
  readonly containers: readonly Life[];
  readonly parents: readonly Life[];
  /** From the API server's audit events. */
  readonly deleter?: Authorship;
  readonly origin?: Attribution['origin'];
}

/** NaN when unknown, which fails every comparison. */
export const bornAt = ({ version }: Life): number => Date.parse(version?.object.metadata.creationTimestamp ?? '');

/** A graceful deletion is stamped with the end of its grace, which lies ahead when it is seen. */
export function deletionBegunAt({ version }: Life): number | undefined {
  const stamp = version?.object.metadata.deletionTimestamp;
  return version && stamp !== undefined ? Math.min(Date.parse(stamp), version.seenAt) : undefined;
}

export function factOf({ object: { cluster, kind } }: Life, version: NonNullable<Life['version']>): Fact {
  return { cluster, kind, object: version.object, paths: version.paths, since: version.seenAt, revised: false };
}
