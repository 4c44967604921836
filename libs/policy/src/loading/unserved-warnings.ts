import type { Catalogue, Scope } from '#contracts';
import type { Policy } from '#ownership';
import { compilePolicy } from '../language/compile.js';
import { mentionsIn, unservedIssues } from '../language/unserved.js';
import { PACKS } from '../packs/catalogue.js';
import { packDocuments } from '../packs/read.js';

let kindsInPacks: ReadonlySet<string> | undefined;

/** Such a kind is spelled correctly, and a pack may well link to a tool that is not installed. */
function isInPack(kind: string): boolean {
  kindsInPacks ??= new Set(
    PACKS.flatMap(({ name }) => packDocuments(name))
      .flatMap((document) => mentionsIn(compilePolicy({ document, implied: false })))
      .map((mention) => mention.kind),
  );
  return kindsInPacks.has(kind);
}

/** `unservedIssues` in words, for a policy whose file is not at hand. It may have come from a pack. */
export function unservedWarnings(policy: Policy, catalogues: ReadonlyMap<string, Catalogue>, scope?: Scope): string[] {
  const issues = unservedIssues(policy, catalogues, scope, isInPack);
  return [
    ...new Set(issues.map(({ path, atKey, message }) => (atKey ? `${path.slice(1).join('.')} ${message}` : message))),
  ];
}
