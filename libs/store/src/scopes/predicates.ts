import type { Limit, Scope } from '#contracts';
import { type Place, namespaceAt } from '../db/places.js';
import { likePattern } from '../db/values.js';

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

  has(place: Place): string {
    const namespace = `nullif(${namespaceAt(place)}, '')`;
    return this.any(
      this.scope,
      ({ clusters, namespaces }) =>
        `${this.matches(place.cluster, clusters)} and ${this.matches(namespace, namespaces)}`,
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
