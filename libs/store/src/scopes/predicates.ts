import type { Limit, Scope } from '#contracts';
import { NAMESPACE } from '#ownership';
import { likePattern } from '../db/values.js';

/** SQL expressions for where an object is. `namespace` may be null or empty. */
export type Place = Readonly<Record<'cluster' | 'kind' | 'namespace' | 'name', string>>;

export const placeOfRow = (alias: string, cluster = `${alias}.cluster`): Place => ({
  cluster,
  kind: `${alias}.kind`,
  namespace: `${alias}.namespace`,
  name: `${alias}.name`,
});

/** Of an `ObjectRef` in JSON. */
export const placeOfRef = (ref: string, cluster = `(${ref} ->> 'cluster')`): Place => ({
  cluster,
  kind: `(${ref} ->> 'kind')`,
  namespace: `(${ref} ->> 'namespace')`,
  name: `(${ref} ->> 'name')`,
});

/** The rules of libs/ownership/src/scopes/scope.ts as conditions for one statement. None is ever null. */
export class Within {
  private readonly bound = new Map<readonly string[], string>();

  /** The globs are added to the statement's `parameters`, each once, and only if a condition uses it. */
  constructor(
    private readonly scope: Scope,
    private readonly parameters: unknown[],
  ) {}

  reaches(cluster: string): string {
    return this.any(this.scope, ({ clusters }) => this.matches(cluster, clusters));
  }

  covers(cluster: string): string {
    const whole = this.scope.filter(({ namespaces }) => namespaces === undefined);
    return this.any(whole, ({ clusters }) => this.matches(cluster, clusters));
  }

  has({ cluster, kind, namespace, name }: Place): string {
    const home = `case when ${kind} = '${NAMESPACE}' then ${name} else nullif(${namespace}, '') end`;
    return this.any(
      this.scope,
      ({ clusters, namespaces }) => `${this.matches(cluster, clusters)} and ${this.matches(home, namespaces)}`,
    );
  }

  private any(limits: Scope, condition: (limit: Limit) => string): string {
    return `((${limits.map(condition).join(' or ') || 'false'}) is true)`;
  }

  private matches(value: string, globs: readonly string[] | undefined): string {
    if (!globs) return 'true';
    if (!this.bound.has(globs)) this.bound.set(globs, `$${this.parameters.push(globs.map(likePattern))}::text[]`);
    return `${value} like any(${this.bound.get(globs)})`;
  }
}
