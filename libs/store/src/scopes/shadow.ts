// Limits a statement to a scope, without its help: each table that it names is hidden behind a CTE of the same name.
import type { QueryRunner } from 'typeorm';
import type { AuditEntry, Scope } from '#contracts';
import { withheldFrom } from '#ownership';
import type { Sql } from '../db/connection.js';
import { Within } from './predicates.js';
import { TABLE_RULES } from './tables.js';

export interface Schema {
  /** Quoted, and with its dot. */
  readonly prefix: string;
  /** The quoted columns of each table and view. */
  readonly tables: ReadonlyMap<string, readonly string[]>;
}

export async function readSchema(sql: Sql): Promise<Schema> {
  const rows = await sql.rows<{ schema: string; name: string; columns: string[] }>(
    `select relnamespace::regnamespace::text as schema, relname::text as name, array(
       select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum) as columns
     from pg_class c
     where relkind in ('r', 'p', 'v', 'm') and relnamespace = (select relnamespace from pg_class where oid = 'objects'::regclass)`,
  );
  return { prefix: `${rows[0]?.schema}.`, tables: new Map(rows.map(({ name, columns }) => [name, columns])) };
}

function shadowOf(table: string, { prefix, tables }: Schema, within: Within): string | undefined {
  const rule = Object.hasOwn(TABLE_RULES, table) ? TABLE_RULES[table] : undefined;
  if (rule === 'Open') return undefined;
  // A word may be a column's name too, so it is Postgres that fails, and only if the table is really read.
  const { rows, columns = {} } = rule?.({ within, all: prefix }) ?? {
    rows: `current_setting('gleaner.no_scope_rule_for_${table}')::boolean`,
  };
  const selected = (tables.get(table) ?? []).map((name) => `${columns[name] ?? `t."${name}"`} as "${name}"`);
  return `"${table}" as not materialized (select ${selected.join(', ')} from ${prefix}"${table}" t where ${rows})`;
}

/** The statement and its parameters, so that it reads only what is within the scope. It writes to the tables themselves. */
export function shadowed(text: string, given: readonly unknown[], scope: Scope, schema: Schema): [string, unknown[]] {
  const parameters = [...given];
  const within = new Within(scope, parameters);
  const named = [...new Set(text.toLowerCase().match(/\w+/g))].filter((word) => schema.tables.has(word));
  const shadows = named.flatMap((table) => shadowOf(table, schema, within) ?? []).join(',\n');
  if (shadows === '') return [text, parameters];
  // Postgres would lock nothing, and not say so.
  if (/\bfor (no key |key )?(update|share)\b/i.test(text)) throw new Error('a limited caller cannot lock rows');
  const own = /^\s*with(\s+recursive)?\s/i.exec(text);
  return [own ? `${own[0]}${shadows},\n${text.slice(own[0].length)}` : `with ${shadows}\n${text}`, parameters];
}

const isAuditEntry = (value: object): value is AuditEntry => 'action' in value && 'outcome' in value;

function withholdMessages(value: unknown, scope: Scope): void {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return;
  if (isAuditEntry(value)) Object.assign(value, withheldFrom(scope, value));
  else for (const each of Object.values(value)) withholdMessages(each, scope);
}

/** The same connection. TypeORM's statements pass through `query` too. */
export function shadowing(runner: QueryRunner, scope: Scope, schema: Schema): QueryRunner {
  const query = async (text: string, parameters: unknown[] = [], structured?: true): Promise<unknown> => {
    const result: unknown = await runner.query(...shadowed(text, parameters, scope, schema), structured as true);
    withholdMessages(result, scope);
    return result;
  };
  const limited = Object.assign(Object.create(runner) as QueryRunner, { query });
  return Object.assign(limited, { manager: runner.manager.dataSource.createEntityManager(limited) });
}
