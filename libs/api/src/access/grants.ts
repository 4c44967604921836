import { ALL_ROLES, type Grant, holdsEverywhere, roleAllows } from '#contracts';
import type { Identity } from './identity.js';

export function identityWith(actor: string, grants: readonly Grant[]): Identity {
  const role = ALL_ROLES.findLast((each) => grants.some((grant) => grant.role === each));
  if (role === undefined) return { actor };
  const saysItAll =
    grants.some((grant) => grant.role === role && holdsEverywhere(grant)) &&
    grants.every((grant) => roleAllows(role, grant.role));
  return saysItAll ? { actor, role } : { actor, role, grants };
}
