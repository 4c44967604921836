// The words that every drawing of a graph shares. None of them is escaped yet.
import {
  type Tree,
  type TreeEdge,
  type TreeFate,
  type TreeNode,
  type TreeOmission,
  counted,
  formatDuration,
  toSecond,
} from '#contracts';
import { bareKind, describe, holdInWords, vetoText } from '#ownership';

export const flagFor = (parameter: string): string =>
  `--${parameter.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const number = (count: number): string => count.toLocaleString('en');
export const period = (seconds: number): string => formatDuration(seconds * 1000);

export function rootOf({ nodes, root }: Tree): TreeNode {
  const node = nodes.find(({ id }) => id === root);
  if (!node) throw new Error("the server's graph lacks its root");
  return node;
}

/** Names nodes as seen from the root's cluster. A kind has its group only beside a namesake, or in full. */
export function namer(tree: Tree, full = false): (node: TreeNode) => string {
  const kinds = [...new Set(tree.nodes.map(({ object }) => object.kind))];
  const shared = new Set(kinds.map(bareKind).filter((kind, i, bare) => bare.indexOf(kind) !== i));
  const { cluster } = rootOf(tree).object;
  return ({ object }) =>
    describe(full || shared.has(bareKind(object.kind)) ? object : { ...object, kind: bareKind(object.kind) }, cluster);
}

export function edgeWords({ type, policy, verdict, reason, controller }: TreeEdge): string {
  if (type === 'OwnerReference') return controller ? 'ownerReference (controller)' : 'ownerReference';
  if (type === 'Container') return 'inside it';
  const said = `${policy}: ${verdict}${reason === 'OwnerAlive' ? '' : `/${reason}`}`;
  return type === 'Effect' ? `in turn, ${said}` : said;
}

function goneWords({ time, lastSeen, by, plan, container }: NonNullable<TreeNode['gone']>, today: string): string {
  const short = (each: string): string => toSecond(each).replace(`${today}T`, '');
  const when = lastSeen === undefined ? short(time) : `between ${short(lastSeen)} and ${short(time)}`;
  if (by === 'Other') return `deleted ${when}, not by Gleaner`;
  const along = container ? ` with ${bareKind(container.kind)} ${container.name}` : '';
  return `deleted ${when}${along}${by === 'Gleaner' ? '' : ', perhaps'} by Gleaner${plan ? ` (${plan})` : ''}`;
}

function fateWords(fate: TreeFate, cluster: string): string {
  const { outcome, by, graceSeconds = 0, afterSeconds = 0, needs = [], paused, held, finalizers } = fate;
  if (outcome === 'Reported') return 'stays: only reported, as the mode is Audit';
  // The message would repeat the loss of the owner, which the tree shows already.
  const veto = fate.evidence?.veto;
  if (outcome === 'Stays') return `stays: ${veto ? vetoText(veto, cluster) : fate.message}`;
  const how = {
    Request: 'if deleted',
    Gleaner: 'deleted by Gleaner',
    Collector: "deleted by Kubernetes' garbage collector",
    Container: 'deleted along with it',
  }[by ?? 'Request'];
  const hold = holdInWords(fate);
  return [
    how + (graceSeconds > 0 ? ` after ${period(graceSeconds)}` : ''),
    afterSeconds > graceSeconds && !hold && `${period(afterSeconds)} from now`,
    needs.length > 0 && `once approved (${needs.join(', ')})`,
    paused && 'once resumed',
    hold && `but ${hold}`,
    held &&
      needs.length === 0 &&
      !paused &&
      (!hold || fate.opensAt !== undefined) &&
      'once the deletions above it go ahead',
    finalizers && `waits for ${finalizers.join(', ')}`,
  ]
    .filter(Boolean)
    .join(', ');
}

const STATES: Record<TreeNode['state'], string> = {
  Live: 'live',
  Terminating: 'being deleted',
  Gone: 'gone',
  Forgotten: 'no longer tracked: its cluster was replaced or retired',
  NotYetSeen: 'not yet seen at that time',
  NeverSeen: 'never seen',
  Unwatched: 'unknown: its kind is not watched',
};

/** A time on the graph's own day goes without its date. */
export function nodeWords(
  { object, state, gone, fate }: TreeNode,
  { time, view, prunedBefore, unlinkedPrunedBefore }: Tree,
): string {
  if (fate) return fateWords(fate, object.cluster);
  if (state === 'NeverSeen' && (prunedBefore ?? unlinkedPrunedBefore) !== undefined) return 'never seen, or pruned';
  if (!gone) return STATES[state];
  const words = goneWords(gone, time.slice(0, 10));
  return state === 'Gone' ? words : `${STATES[state]}${view === 'Past' ? ' then' : ''}; ${words}`;
}

export const omissionWords = ({ count, direction, limit }: TreeOmission): string =>
  `${counted(count, direction === 'up' ? 'more owner' : 'more dependent')} (${flagFor(limit)})`;
