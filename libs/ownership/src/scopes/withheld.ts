// Messages about an object inside a scope that name one outside it. The owners of such an object are named wherever
// they are. libs/store/src/scopes/tables.ts does the same for stored findings and plans.
import type { AuditEntry, Finding, OwnerRef, Scope } from '#contracts';
import { CRD, NAMESPACE } from '../facts/kinds.js';
import { coversCluster, isInScope } from './scope.js';

export const KEPT_FROM_OUTSIDE = 'it is kept for a reason that involves objects outside your scope';
export const CAUSE_WITHHELD = 'the details may name objects outside your scope, and are left out';

/** What replaces the message of an audit record. Only a Namespace takes along what is elsewhere, and only a user of an object can be. */
export function withheldFrom(scope: Scope, entry: AuditEntry): Pick<AuditEntry, 'message'> {
  const { action, outcome, object, reason, message, cluster = object?.cluster } = entry;
  const fellShort = outcome === 'Refused' || outcome === 'Failed';
  const mayNameOthers = action === 'Revoke' || (fellShort && (object?.kind === NAMESPACE || reason === 'InUse'));
  return mayNameOthers && message !== undefined && !coversCluster(scope, cluster ?? '')
    ? { message: CAUSE_WITHHELD }
    : {};
}

/** A finding that was judged on all facts, as a limited caller is told it. */
export function findingWithin(scope: Scope | undefined, finding: Finding): Finding {
  const { veto, cause, ...evidence } = finding.evidence ?? {};
  if (!scope || !veto) return finding;
  const named = 'users' in veto ? veto.users : 'along' in veto && veto.along ? [veto.along] : [];
  return named.every((ref) => isInScope(scope, ref)) ? finding : { ...finding, message: KEPT_FROM_OUTSIDE, evidence };
}

/**
 * Whether a caller may be told what an object went with. An owner outside the scope gives away its Namespace and its CRD
 * by its own name, but not another object that took it along.
 */
export const mayNameContainer = (scope: Scope | undefined, object: OwnerRef, container: OwnerRef): boolean =>
  !scope ||
  isInScope(scope, object) ||
  isInScope(scope, container) ||
  container.kind === CRD ||
  (container.kind === NAMESPACE && container.name === object.namespace);
