import type { ObjectRef, Scope } from '#contracts';
import type {
  ChildrenQuery,
  DeletionWindow,
  Fact,
  FactSource,
  ObjectsQuery,
  OpenPlan,
  Policy,
  Spending,
} from '#ownership';
import type { Pace } from '../pace.js';

/** What a forecast reads. Each look-up gives live objects, and at most `most` of them. */
export interface ForecastRecord {
  readonly facts: FactSource;
  /** If set, the answer names only what is within it. */
  readonly shown?: Scope;
  readonly pace?: Pace;
  readonly windows: readonly DeletionWindow[];
  /** Those whose last judgement read one of the keys. */
  readers(keys: readonly string[], most: number): Promise<readonly Fact[]>;
  children(queries: readonly ChildrenQuery[], most: number): Promise<readonly Fact[]>;
  /** For each query, which names a kind and perhaps a namespace. */
  contents(queries: readonly ObjectsQuery[], most: number): Promise<readonly (readonly Fact[])[]>;
  /** Whether each has been deleted so often that it needs a person. */
  returning(objects: readonly ObjectRef[]): Promise<readonly boolean[]>;
  commitments(policy: Policy): Promise<{ readonly spent: readonly Spending[]; readonly open: readonly OpenPlan[] }>;
  /** What the policy's `budget.percent` is a share of, by cluster. */
  covered(policy: Policy, clusters: readonly string[]): Promise<ReadonlyMap<string, number>>;
  isPaused(cluster: string, policy: string): boolean;
}
