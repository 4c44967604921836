import { type TimeRange, UsageError, iso, rangeOf } from '#contracts';
import { resolveKind } from '#ownership';
import { readCatalogues } from '../clusters/clusters.js';
import type { Sql } from './database.js';

export const DEFAULT_PAGE = 1000;

/** Builds a WHERE clause in which every value is a parameter. */
export class Conditions {
  readonly parameters: unknown[] = [];
  private readonly clauses: string[] = ['true'];

  bind(value: unknown): string {
    return `$${this.parameters.push(value)}`;
  }

  /** Adds a clause if the value is given. Each `?` in it stands for the value. */
  add(clause: string, value: unknown): this {
    if (value !== undefined) this.clauses.push(clause.replaceAll('?', () => this.bind(value)));
    return this;
  }

  always(clause: string): this {
    this.clauses.push(clause);
    return this;
  }

  async during(sql: Sql, column: string, range: TimeRange<string>): Promise<this> {
    const { since, until } = rangeOf(range, await sql.now());
    return this.add(`${column} >= ?::timestamptz`, iso(since)).add(`${column} <= ?::timestamptz`, iso(until));
  }

  /** `--owner` is a name, `KIND/NAME` or a UID. `owners` is a JSON list of owners. */
  async ownedBy(sql: Sql, owners: string, owner: string | undefined): Promise<this> {
    if (owner === undefined) return this;
    const slash = owner.indexOf('/');
    const name = this.bind(owner.slice(slash + 1));
    const kind =
      slash < 0
        ? 'true'
        : `lower(x ->> 'kind') = any(${this.bind(await kindsSpelled(sql, owner.slice(0, slash)))}::text[])`;
    return this.always(
      `exists (select from jsonb_array_elements(${owners}) x where ${name}::text in (x ->> 'name', x ->> 'uid') and ${kind})`,
    );
  }

  toString(): string {
    return this.clauses.join(' and ');
  }
}

/** The kinds, in lower case, that a spelling means in any cluster. */
export async function kindsSpelled(sql: Sql, spelling: string | undefined): Promise<string[] | undefined> {
  if (spelling === undefined) return undefined;
  const kinds = new Set([spelling.toLowerCase()]);
  for (const catalogue of (await readCatalogues(sql)).values())
    for (const { kind } of resolveKind(catalogue, spelling)) kinds.add(kind.toLowerCase());
  return [...kinds];
}

export function foreignCursor(): UsageError {
  return new UsageError('cursor: it is not one that Gleaner gave; pass the `next` of the page before');
}

/** A cursor is the last row's id, and for findings its policy. */
export function readCursor(cursor: string | undefined): { id?: string; rest?: string } {
  if (cursor === undefined) return {};
  const [, id, rest] = /^(\d{1,18})(?::([-a-z0-9.]+))?$/.exec(cursor) ?? [];
  if (id === undefined) throw foreignCursor();
  return { id, rest };
}
