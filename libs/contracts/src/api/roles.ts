/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'approver', 'admin'] as const;
/** A `reporter` may send an API server's audit events, and do nothing else. */
export const ALL_ROLES = ['reporter', ...ROLES] as const;
export type Role = (typeof ALL_ROLES)[number];

export function roleAllows(held: Role | undefined, needed: Role): boolean {
  if (needed === 'reporter') return held === 'reporter' || held === 'admin';
  return held !== undefined && ALL_ROLES.indexOf(held) >= ALL_ROLES.indexOf(needed);
}

/** Gleaner's own name in the audit trail. */
export const GLEANER_ACTOR = 'gleaner';
