import { readFileSync } from 'node:fs';
import { UsageError } from '#contracts';
import { inPackage } from '#runtime';
import { readDocuments } from '../input/documents.js';
import { quoted } from '../issues.js';
import type { PolicyDocument } from '../schema.js';
import { PACKS } from './catalogue.js';

/** The pack's YAML, with its comments. */
export function packSource(name: string): string {
  if (!PACKS.some((pack) => pack.name === name))
    throw new UsageError(
      `there is no pack ${quoted(name)}; the packs are ${PACKS.map((pack) => pack.name).join(', ')}`,
    );
  return readFileSync(inPackage('libs', 'policy', 'packs', `${name}.yaml`), 'utf8');
}

export const packDocuments = (name: string): PolicyDocument[] =>
  readDocuments(packSource(name), `pack ${name}`).map(({ value }) => value as PolicyDocument);
