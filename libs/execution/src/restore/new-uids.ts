import type { KubeObject } from '#contracts';

/** Names may be made from a UID, and the objects that bear them keep them. Data is the user's own. */
const isLeftAlone = (field: string): boolean => /^(name|.*Name|namespace|data|binaryData|ownerReferences)$/.test(field);

/**
 * A backup that names its restored owners by their new UIDs: anywhere in a label or an annotation, and in any other field
 * that holds nothing else. That includes selectors, which must go on matching the labels.
 */
export function withNewUids(backup: KubeObject, newUids: ReadonlyMap<string, string>): KubeObject {
  const text = JSON.stringify(backup);
  const named = new Map([...newUids].filter(([uid]) => uid !== backup.metadata.uid && text.includes(uid)));
  if (named.size === 0) return backup;
  const within = (value: string): string => [...named].reduce((all, [old, uid]) => all.replaceAll(old, uid), value);

  function renew(value: unknown, field: string): unknown {
    if (isLeftAlone(field)) return value;
    if (typeof value === 'string') return named.get(value) ?? value;
    if (Array.isArray(value)) return value.map((each) => renew(each, field));
    if (typeof value !== 'object' || value === null) return value;
    const isMarks = /^(labels|annotations|matchLabels|selector)$/.test(field);
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [
        key,
        isMarks && typeof each === 'string' ? within(each) : renew(each, key),
      ]),
    );
  }
  return renew(backup, '') as KubeObject;
}
