import { readFileSync } from 'node:fs';
import { UsageError } from '#contracts';
import { inPackage } from '#runtime';
import { quoted } from '../issues.js';
import { parsePolicies } from '../parse.js';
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
  parsePolicies(packSource(name), `pack ${name}`).documents;
