// A target is what one object refers to, as `KIND/NAMESPACE/NAME`. Snapshots keep targets in place of the fields that
// they come from, since those fields are large, and their neighbours hold passwords.
import type { Snapshot } from '#contracts';
import { type Fact, isLive } from '../facts/fact.js';
import { CLAIM, SECRET } from '../facts/kinds.js';
import type { Reads } from '../facts/reads.js';

export const CONFIG_MAP = 'ConfigMap';
export const ACCOUNT = 'ServiceAccount';

/** The kinds whose users Gleaner knows. */
export const TARGET_KINDS = [CONFIG_MAP, SECRET, CLAIM, ACCOUNT] as const;
export type TargetKind = (typeof TARGET_KINDS)[number];
export const isTargetKind = (kind: unknown): kind is TargetKind => TARGET_KINDS.some((each) => each === kind);

export const REFERENCE_READS: Reads = { paths: ['/refersTo'], annotations: [] };

/** In place of a namespace that the reference does not settle. */
export const ANYWHERE = '*';
/** Ends a name, in place of a StatefulSet's ordinal. */
export const ANY_ORDINAL = '#';
/** In place of a name. A label selector follows it, as JSON. */
export const SELECTED = '?';

export const targetOf = (kind: string, namespace: string, name: string): string => `${kind}/${namespace}/${name}`;

export function partsOf(target: string): { kind: string; namespace: string; name: string } {
  const [kind = '', namespace = '', ...name] = target.split('/');
  return { kind, namespace, name: name.join('/') };
}

/** The one object that a target stands for, if it is no pattern. */
export function soleObjectOf(target: string): ReturnType<typeof partsOf> | undefined {
  const parts = partsOf(target);
  const isPattern = parts.namespace === ANYWHERE || parts.name === SELECTED || parts.name.endsWith(ANY_ORDINAL);
  return isPattern ? undefined : parts;
}

/** Stands for whatever the pruned objects of a kind may have used. */
export const prunedTargetOf = (kind: string): string => targetOf(kind, '', '');

/** Undefined if the snapshot was taken without them. */
const writtenIn = ({ refersTo }: Snapshot): readonly string[] | undefined =>
  Array.isArray(refersTo) ? (refersTo as string[]) : undefined;

export const hasReferences = (object: Snapshot): boolean => writtenIn(object) !== undefined;

/** Each target, with its selector apart if it has one. */
export const referencesIn = (object: Snapshot): { target: string; selector?: string }[] =>
  (writtenIn(object) ?? []).map((text) => {
    const end = text.indexOf(SELECTED) + 1;
    return end > 0 ? { target: text.slice(0, end), selector: text.slice(end) } : { target: text };
  });

export const referencesOf = (object: Snapshot): string[] => referencesIn(object).map(({ target }) => target);

/** The names by which an object can be referred to. */
export function targetNamesOf({ kind, object: { metadata } }: Fact): string[] {
  const numbered = kind === CLAIM ? metadata.name.replace(/-(0|[1-9]\d*)$/, `-${ANY_ORDINAL}`) : metadata.name;
  return numbered === metadata.name ? [numbered] : [metadata.name, numbered];
}

/** The targets that stand for an object, or with a selector may. */
export function targetsFor(fact: Fact): string[] {
  const { kind, object } = fact;
  const targets: string[] = [];
  for (const name of [...targetNamesOf(fact), SELECTED])
    targets.push(targetOf(kind, object.metadata.namespace ?? '', name), targetOf(kind, ANYWHERE, name));
  return targets;
}

/** The targets whose use began or ended with a change, and when that was. */
export function changedUses(known: Fact | undefined, fact: Fact): { targets: string[]; at: number } | undefined {
  const [had, has] = [known, fact].map((each) => (each && isLive(each) && writtenIn(each.object)) || []) as [
    readonly string[],
    readonly string[],
  ];
  if (had.length + has.length === 0) return undefined;
  const [before, after] = [new Set(had), new Set(has)];
  const refersTo = [...had.filter((text) => !after.has(text)), ...has.filter((text) => !before.has(text))];
  return { targets: referencesOf({ ...fact.object, refersTo }), at: fact.livedUntil ?? fact.since };
}
