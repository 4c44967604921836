// Patterns as SQL, about the object `o`. It has no LIKE, so `%` and `_` are letters like any other.
import { type Part, type Pattern, caseTable } from '#forensics';
import type { Conditions } from '../db/conditions.js';
import { namespaceAt, placeOfRow } from '../db/places.js';

function hasPart(where: Conditions, column: string, { text, at }: Part): string {
  const [lower, table] = [`lower(${column} collate "C")`, caseTable(text)];
  const folded = table ? `translate(${lower}, ${table.map((letters) => where.bind(letters)).join(', ')})` : lower;
  const given = `${where.bind(text)}::text`;
  return {
    anywhere: `strpos(${folded}, ${given}) > 0`,
    start: `starts_with(${folded}, ${given})`,
    end: `right(${folded}, length(${given})) = ${given}`,
    whole: `${folded} = ${given}`,
  }[at];
}

function fits(where: Conditions, { name, namespace, within, kinds, cluster, uid }: Pattern): string {
  const is = (column: string, text?: string): string | undefined =>
    text && hasPart(where, column, { text, at: 'whole' });
  return [
    name && hasPart(where, 'o.name', name),
    namespace && hasPart(where, 'o.namespace', namespace),
    is(namespaceAt(placeOfRow('o')), within),
    kinds && `lower(o.kind collate "C") = any(${where.bind(kinds)}::text[])`,
    is('o.cluster', cluster),
    is('o.uid', uid),
  ]
    .filter(Boolean)
    .join(' and ');
}

export const fitsAny = (where: Conditions, patterns: readonly Pattern[]): string =>
  `(${['false', ...patterns.map((pattern) => fits(where, pattern))].join(' or ')})`;
