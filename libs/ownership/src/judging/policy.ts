import type { Snapshot } from '#contracts';
import type { Reads } from '../facts/reads.js';
import type { LabelSelector } from '../facts/selectors.js';

export interface Scope {
  readonly object: Snapshot;
  readonly namespaceObject: Snapshot | null;
  /** Null in `askIf`, for an owner that was never seen. */
  readonly owner?: Snapshot | null;
}

export interface Expression<Result> {
  /** What it reads of each variable that it mentions. */
  readonly reads: Partial<Record<keyof Scope, Reads>>;
  /** Throws when the expression fails, has the wrong type, or reads an annotation that is only a digest. */
  evaluate(scope: Scope): Result;
}

/** Tells without evaluating a condition that it is false, and does not fail, for most pairs of owner and object. */
export interface Sieve {
  /** What the object offers. Undefined when it must be tried with every owner. */
  offerOf(object: Snapshot): { readonly shape: string; readonly terms: readonly string[] } | undefined;
  /**
   * What the owner demands of all objects with this one's shape: a term from each list. For an object that misses a
   * list, the condition is false. With no lists, every object must be tried.
   */
  demandsOf(owner: Snapshot, object: Snapshot): readonly (readonly string[])[];
}

export interface Condition extends Expression<boolean> {
  readonly sieve?: Sieve;
  /** The Namespaces to try it with as `namespaceObject`, in place of the object's own. */
  readonly forNamespaces?: Value;
}

export const EVERY_NAMESPACE = '*';

/** An owner's name, with its namespace where the expression gave one. */
export interface Named {
  readonly name: string;
  readonly namespace?: string;
}

/** Yields its texts after `pattern`: none for a missing key, and more than one only for a list of names. */
export interface Value extends Expression<readonly string[]> {
  readonly constant?: string;
  /** For an expression whose list may hold `{namespace, name}` as well as names. */
  named?(scope: Scope): readonly Named[];
}

/** One object in an inventory. Tools write some namespace even for an object that has none. */
export interface InventoryEntry {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** How to read the list that an owner keeps of what it made. */
export interface Inventory {
  /** Absent for Helm, whose releases are read from their revisions. It yields nothing for an owner with no list yet. */
  readonly entries?: Expression<readonly InventoryEntry[] | undefined>;
  /** Whether the owner deploys to another cluster than its own. */
  readonly remoteIf?: Condition;
}

/** Owners of a kind that keep what they list. */
export interface Lister {
  readonly kind: string;
  readonly inventory: Inventory;
}

/** Objects of a kind that keep what they pick. */
export interface Use {
  readonly kind: string;
  readonly namespace?: Value;
  readonly picks: Condition;
  /** How many users it takes to keep the object. Default: one. */
  readonly atLeast?: number;
}

/** Which objects of a link's kind are backed up. No verdict depends on it. */
export interface BackupRule {
  /** The text of `wants`, by which rules are compared. */
  readonly source: string;
  readonly wants: Condition;
}

/** A link is picking when it has `picks`, and named otherwise. */
export interface Link {
  /** As the policy spells it. Each cluster's catalogue resolves it. */
  readonly kind: string;
  /** What people call such an owner, where its kind would mislead. */
  readonly displayName?: string;
  readonly cluster?: Value;
  readonly namespace?: Value;
  readonly name?: Value;
  readonly uid?: Value;
  readonly labels?: Readonly<Record<string, Value>>;
  readonly ownerReference: boolean;
  readonly picks?: Condition;
  readonly strayIf?: Condition;
  /** `strayIf` is its only way of linking, so it picks nothing. */
  readonly onlyStrays: boolean;
  readonly inventory?: Inventory;
  readonly askIf: readonly { readonly expr: Condition; readonly message: string; readonly anyOwner?: boolean }[];
  readonly deleteUnless?: Condition;
  readonly retainIf?: Condition;
  readonly whenDropped: 'Keep' | 'Collect';
  readonly successor: 'Inherit' | 'Purge';
  readonly backup?: BackupRule;
}

export interface Dependents {
  readonly kinds: readonly string[];
  readonly scope?: 'Namespaced' | 'Cluster';
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly excludeNamespaces?: readonly string[];
  readonly selector?: LabelSelector;
  readonly where?: Condition;
}

export interface Budget {
  readonly deletions: number;
  readonly owners: number;
  /** Of the objects for which the policy has a verdict in a cluster. */
  readonly percent?: number;
  readonly perMs: number;
}

/** When a policy's dependents expire. */
export interface Expiry {
  /** Yields a duration, a date, a time or `forever`. */
  readonly after: Value;
  /** The label or annotation that `after` names. */
  readonly key?: { readonly label?: string; readonly annotation?: string };
  /** Yields the time from which a duration counts. Default: the object's creation. */
  readonly from?: Value;
}

/** An OwnershipPolicy with its defaults filled in and its expressions compiled. */
export interface Policy {
  readonly name: string;
  /** Of the spec with its defaults, so that comments, order and metadata do not count as an edit. */
  readonly digest: string;
  /** A default pack that nobody asked for by name: silent where its owner kind is not served. */
  readonly implied: boolean;
  readonly mode: 'Audit' | 'Approve' | 'Enforce';
  readonly graceMs: number;
  readonly dependents: Dependents;
  readonly ignoreIf?: Condition;
  readonly owners: readonly Link[];
  readonly expire?: Expiry;
  /** An object that nothing has referred to for this long is a stray. */
  readonly unusedForMs?: number;
  /** While false, the policy's live owners keep an object from no other policy. */
  readonly keepFromOtherPolicies: boolean;
  readonly deleteWhen: 'AllOwnersGone' | 'AnyOwnerGone';
  /** Unset means `Ask` for named links, and no strays at all for picking ones. */
  readonly strays?: 'Ask' | 'Collect' | 'Ignore';
  readonly strayMinAgeMs: number;
  readonly keepNewest?: number;
  /** Every reference that Gleaner knows of keeps the object. `unusedForMs` has that effect too. */
  readonly keepIfReferenced: boolean;
  readonly keepIfUsedBy: readonly Use[];
  readonly keepIfListedBy: readonly Lister[];
  readonly ignoreOwnerKinds: readonly string[];
  readonly ignoreKeepMarks: readonly string[];
  readonly allowDataLoss: boolean;
  readonly budget: Budget;
  readonly marks: readonly ('Annotation' | 'OwnerReference')[];
}
