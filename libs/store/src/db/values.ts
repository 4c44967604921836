import { hash } from 'node:crypto';
import { canonicalJson } from '#contracts';

const UNSTORABLE = /\\\\|\\u0000|\\ud[89a-f][0-9a-f]{2}/g;

/**
 * JSON for a `$n::text::jsonb` parameter. NUL and lone surrogates, which Postgres refuses, become U+FFFD. Where each row
 * needs it, write `(select $n::text::jsonb)`, or it is parsed for each.
 */
export function json(value: unknown): string {
  const text = JSON.stringify(value);
  return text.includes('\\u') ? text.replace(UNSTORABLE, (found) => (found === '\\\\' ? found : '\\ufffd')) : text;
}

/** The value as it will read back. */
export const storable = <Value>(value: Value): Value => JSON.parse(json(value)) as Value;

/** The canonical JSON of the value as it will read back. */
export function storableCanonical(value: unknown): string {
  const text = canonicalJson(value);
  return text.includes('\\u') ? canonicalJson(storable(value)) : text;
}

/** SQL for a time in milliseconds since 1970. Stored times are whole milliseconds. */
export const millis = (column: string): string => `(date_part('epoch', ${column}) * 1000)::bigint`;

/** 52 bits of a text, for an index or a lock. A collision costs only a needless judgement or a wait. */
export const hashed = (text: string): number => parseInt(hash('sha256', text).slice(0, 13), 16);

/** `hashed`, for a batch in which texts repeat. */
export function hashing(): (text: string) => number {
  const known = new Map<string, number>();
  return (text) => {
    let value = known.get(text);
    if (value === undefined) known.set(text, (value = hashed(text)));
    return value;
  };
}

/** A row without its nulls, as optional fields have them. */
export function present<Row extends object>(row: Row): { [Key in keyof Row]: Exclude<Row[Key], null> } {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as ReturnType<
    typeof present<Row>
  >;
}

/** A glob as a pattern for LIKE. */
export const likePattern = (glob: string): string =>
  glob
    .replace(/[\\%_]/g, '\\$&')
    .replaceAll('*', '%')
    .replaceAll('?', '_');
