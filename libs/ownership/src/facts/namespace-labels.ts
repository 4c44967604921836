import type { Catalogue } from '#contracts';
import type { Need } from '../judging/needs.js';
import { NAMESPACE, kindNamed } from './kinds.js';
import { NO_READS } from './reads.js';

/** Adds Namespaces, whose labels choose the receivers of notifications, to a cluster in which anything is read. */
export function withNamespaceLabels(needs: ReadonlyMap<string, Need>, catalogue: Catalogue): ReadonlyMap<string, Need> {
  const kind = kindNamed(catalogue, NAMESPACE);
  if (!kind || needs.size === 0 || needs.has(NAMESPACE)) return needs;
  return new Map(needs).set(NAMESPACE, { kind, reads: NO_READS });
}
