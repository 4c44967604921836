import type { Role } from './roles.js';

/** The objects that are in one of the clusters and in one of the namespaces. A list that is left out limits nothing. */
export interface Limit {
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
}

/** All that is within any of the limits. An empty scope holds nothing, and a caller without one is not limited. */
export type Scope = readonly Limit[];

/** A role, and where it holds. */
export interface Grant extends Limit {
  readonly role: Role;
}

const listed = (noun: string, globs?: readonly string[]): string | undefined =>
  globs && `${noun}${globs.length > 1 || /[*?]/.test(globs.join()) ? 's' : ''} ${globs.join(', ')}`;

/** As in `namespaces shop-* in cluster prod`. */
export const limitInWords = ({ clusters, namespaces }: Limit): string =>
  [listed('namespace', namespaces), listed('cluster', clusters)].filter(Boolean).join(' in ') || 'everything';

export const limitsInWords = (scope: Scope): string => scope.map(limitInWords).join(' and ') || 'nothing';

export const outsideInWords = (count: number): string =>
  `${count === 1 ? '1 object is' : `${count} objects are`} outside your scope`;
