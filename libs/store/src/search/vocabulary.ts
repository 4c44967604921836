import { groupBy } from '#contracts';
import { type Vocabulary, foldCase } from '#forensics';
import { spells } from '#ownership';
import { readCatalogues } from '../clusters/clusters.js';
import type { Sql } from '../db/database.js';
import { readPolicies } from '../policies/policies.js';

export const NO_VOCABULARY: Vocabulary = { clusters: new Set(), kindsOf: (word) => [word], displayNames: new Map() };

export async function readVocabulary(sql: Sql): Promise<Vocabulary> {
  const catalogues = await readCatalogues(sql);
  const kinds = [...new Set(catalogues.values())].flatMap((catalogue) => catalogue.kinds);
  // Unlike elsewhere, a built-in kind hides no namesake, since tables print both without their groups.
  const kindsOf = (word: string): string[] => [
    ...new Set([word, ...kinds.filter((info) => spells(word, info)).map(({ kind }) => kind)].map(foldCase)),
  ];
  const links = (await readPolicies(sql)).policies.flatMap((policy) => policy.owners);
  const titled = groupBy(
    links.filter(({ displayName }) => displayName),
    ({ displayName = '' }) => foldCase(displayName),
  );
  return {
    clusters: new Set([...catalogues.keys()].map(foldCase)),
    kindsOf,
    displayNames: new Map(
      [...titled].map(([title, each]) => [title, [...new Set(each.map(({ kind }) => kind))].flatMap(kindsOf)]),
    ),
  };
}
