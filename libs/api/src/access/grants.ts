import { ALL_ROLES, type Grant, type Role, type Scope, roleAllows } from '#contracts';
import type { Identity } from './identity.js';

const holdsEverywhere = ({ clusters, namespaces }: Grant): boolean =>
  namespaces === undefined && (clusters === undefined || clusters.includes('*'));

export const grantsOf = ({ role, grants }: Identity): readonly Grant[] => grants ?? (role ? [{ role }] : []);

export function identityWith(actor: string, grants: readonly Grant[]): Identity {
  const role = ALL_ROLES.findLast((each) => grants.some((grant) => grant.role === each));
  if (role === undefined) return { actor };
  const saysItAll =
    grants.some((grant) => grant.role === role && holdsEverywhere(grant)) &&
    grants.every((grant) => roleAllows(role, grant.role));
  return saysItAll ? { actor, role } : { actor, role, grants };
}

/** Where someone has a role, or undefined for everywhere. A lower role's grant adds nothing to it. */
export function scopeOfRole(identity: Identity, needed: Role): Scope | undefined {
  const sufficient = grantsOf(identity).filter(({ role }) => roleAllows(role, needed));
  return sufficient.some(holdsEverywhere) ? undefined : sufficient.map(({ role, ...limit }) => limit);
}
