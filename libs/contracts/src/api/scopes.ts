import { type Role, roleAllows } from './roles.js';

/** The objects that are in one of the clusters and in one of the namespaces. A list that is left out limits nothing. */
export interface Limit {
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
}

/** What one item of each list may be. Only `*` and `?` are wildcards, so what looks like another is refused. */
export const GLOB_FORMS = { clusters: /^[^\s,!^[{][^\s,[{]{0,252}$/, namespaces: /^[-a-z\d*?]{1,63}$/ };

/** All that is within any of the limits. An empty scope holds nothing, and a caller without one is not limited. */
export type Scope = readonly Limit[];

/** A role, and where it holds. */
export interface Grant extends Limit {
  readonly role: Role;
}

/** `role` is the highest that someone has anywhere, and `grants` is absent if it holds everywhere. */
interface Holder {
  readonly role?: Role;
  readonly grants?: readonly Grant[];
}

export const holdsEverywhere = ({ clusters, namespaces }: Limit): boolean =>
  namespaces === undefined && (clusters === undefined || clusters.includes('*'));

export const grantsOf = ({ role, grants }: Holder): readonly Grant[] => grants ?? (role ? [{ role }] : []);

/** Where someone has a role, or undefined for everywhere. A lower role's grant adds nothing to it. */
export function scopeOfRole(holder: Holder, needed: Role): Scope | undefined {
  const sufficient = grantsOf(holder).filter(({ role }) => roleAllows(role, needed));
  return sufficient.some(holdsEverywhere) ? undefined : sufficient.map(({ role, ...limit }) => limit);
}

const listed = (noun: string, globs?: readonly string[]): string | undefined =>
  globs && `${noun}${globs.length > 1 || /[*?]/.test(globs.join()) ? 's' : ''} ${globs.join(', ')}`;

/** As in `namespaces shop-* in cluster prod`. */
export const limitInWords = ({ clusters, namespaces }: Limit): string =>
  [listed('namespace', namespaces), listed('cluster', clusters)].filter(Boolean).join(' in ') || 'everything';

export const limitsInWords = (scope: Scope): string => scope.map(limitInWords).join(' and ') || 'nothing';

export const outsideInWords = (count: number): string =>
  `${count === 1 ? '1 object is' : `${count} objects are`} outside your scope`;

export const scopeCaveat = (scope: Scope): string =>
  `This covers only your scope: ${limitsInWords(scope)}. A verdict that depends on an object outside it, such as a cluster-scoped owner, is Unknown.`;
