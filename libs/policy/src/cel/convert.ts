import { Optional } from '@marcbachmann/cel-js';
import type { Snapshot } from '#contracts';

export type CelMap = ReadonlyMap<unknown, unknown>;
export const isMap = (value: unknown): value is CelMap => value instanceof Map;

/** An optional's value, null for an empty one, and any other value as it is. */
export const unwrap = (value: unknown): unknown => (value instanceof Optional ? value.orValue(null) : value);

/** Maps, so that a key such as `constructor` is only a key; BigInts, which are CEL's integers. */
function toCel(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return Array.from(value, toCel);
  const map = new Map<string, unknown>();
  // Sorted, so that a loop over keys gives the same result for a stored snapshot as for a live one.
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) map.set(key, toCel(member));
  }
  return map;
}

const converted = new WeakMap<Snapshot, unknown>();

export function celValueOf(snapshot: Snapshot): unknown {
  let value = converted.get(snapshot);
  if (!value) converted.set(snapshot, (value = toCel(snapshot)));
  return value;
}
