// The search index is a bit-sliced signature file. Each block of objects has a Bloom filter of the short pieces of their
// names. The filters of a segment's blocks are stored by slot, so a search reads only the few slots of its own text.
// Stored segments depend on every number here: whoever changes one must empty `search_segments` in a migration.
import type { ObjectRef, Scope } from '#contracts';
import { foldCase } from './letter-case.js';
import type { Part, Pattern } from './patterns.js';

export const OBJECTS_A_BLOCK = 128;
export const SLOTS = 2 ** 16;

/** Pieces of up to three letters answer short texts. Long ones tell `shop-login` from `shop-cart` beside `app-login`. */
const [LONGEST_SHORT_PIECE, LONG_PIECE] = [3, 6];
/** A search may have a single short piece to go by, and has several long ones. */
const SLOTS_FOR = { short: 4, long: 2, whole: 4 };
/** Each slot rules out most of the blocks that are left, and costs a read in every segment. */
const MOST_SLOTS_A_PART = 16;

const MOST_SLOTS_A_SCOPE = 128;

const FIELDS = { name: 1, namespace: 2, wholeName: 3, kind: 4, cluster: 5, uid: 6 };
type Field = keyof typeof FIELDS;
type Mark = (slot: number) => void;

/** FNV-1a. */
const seed = (field: Field): number => Math.imul(0x811c9dc5 ^ FIELDS[field], 0x01000193);
const step = (hash: number, text: string, i: number): number => Math.imul(hash ^ text.charCodeAt(i), 0x01000193);

function markHash(hash: number, count: number, mark: Mark): void {
  for (let mixed = hash, n = 0; n < count; n++) {
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) + 1;
    mark(mixed >>> 16);
  }
}

function markText(field: Field, text: string, count: number, mark: Mark): void {
  let hash = seed(field);
  for (let i = 0; i < text.length; i++) hash = step(hash, text, i);
  markHash(hash, count, mark);
}

function markPieces(field: Field, text: string, mark: Mark): void {
  for (let start = 0; start < text.length; start++)
    for (let hash = seed(field), length = 1; length <= Math.min(LONG_PIECE, text.length - start); length++) {
      hash = step(hash, text, start + length - 1);
      if (length <= LONGEST_SHORT_PIECE) markHash(hash, SLOTS_FOR.short, mark);
      else if (length === LONG_PIECE) markHash(hash, SLOTS_FOR.long, mark);
    }
}

/** Slashes stand for the ends of a name, so that a piece can say where it is. */
const anchored = ({ text, at }: Part): string =>
  (at === 'start' || at === 'whole' ? '/' : '') + text + (at === 'end' || at === 'whole' ? '/' : '');

/** The filters of a segment, while it is being made. */
export class Signatures {
  readonly bytes: Uint8Array;
  /** The bytes of one slot's slice, which has a bit for each block. */
  private readonly width: number;

  constructor(objects: number) {
    this.width = Math.ceil(objects / OBJECTS_A_BLOCK / 8);
    this.bytes = new Uint8Array(SLOTS * this.width);
  }

  addBlock(block: number, objects: readonly ObjectRef[]): void {
    const [{ bytes, width }, byte, bit] = [this, block >> 3, 1 << (block & 7)];
    const mark: Mark = (slot) => {
      const at = slot * width + byte;
      bytes[at] = (bytes[at] ?? 0) | bit;
    };
    const distinct = (valueOf: (object: ObjectRef) => string): string[] =>
      [...new Set(objects.map(valueOf))].map(foldCase);
    for (const name of distinct(({ name }) => name)) {
      markPieces('name', `/${name}/`, mark);
      markText('wholeName', name, SLOTS_FOR.whole, mark);
    }
    for (const namespace of distinct(({ kind, name, namespace = '' }) => (kind === 'Namespace' ? name : namespace)))
      markPieces('namespace', `/${namespace}/`, mark);
    for (const field of ['kind', 'cluster', 'uid'] as const)
      for (const value of distinct((object) => object[field])) markText(field, value, SLOTS_FOR.whole, mark);
  }
}

function wholeSlots(field: Field, text: string): number[] {
  const slots: number[] = [];
  markText(field, text, SLOTS_FOR.whole, (slot) => slots.push(slot));
  return slots;
}

/** The slots of the text's longest pieces, spread over all of it, and of shorter ones while there is room. */
function partSlots(field: Field, part: Part): number[] {
  const text = anchored(part);
  const slots: number[] = [];
  for (const [length, each] of [
    [LONG_PIECE, SLOTS_FOR.long],
    [Math.min(text.length, LONGEST_SHORT_PIECE), SLOTS_FOR.short],
  ] as const) {
    const last = text.length - length;
    const pieces = Math.min(last + 1, Math.floor((MOST_SLOTS_A_PART - slots.length) / each));
    for (let n = 0; n < pieces; n++) {
      const start = last - Math.round((n * last) / Math.max(1, pieces - 1));
      markText(field, text.slice(start, start + length), each, (slot) => slots.push(slot));
    }
  }
  return slots;
}

/** A block can hold a match only if it passes every test: by having all the slots of one of the test's lists. */
export type Probe = readonly (readonly (readonly number[])[])[];

/** By the longest plain text of each namespace's glob, or else by the clusters that are named in full. */
function scopeTest(scope: Scope): number[][] | undefined {
  const lists = scope.flatMap(({ clusters = ['*'], namespaces }) =>
    namespaces
      ? namespaces.map((glob) => {
          const [text = ''] = `/${foldCase(glob)}/`.split(/[*?]/).sort((a, b) => b.length - a.length);
          return partSlots('namespace', { text, at: 'anywhere' });
        })
      : clusters.map((glob) => (/[*?]/.test(glob) ? [] : wholeSlots('cluster', foldCase(glob)))),
  );
  return lists.flat().length <= MOST_SLOTS_A_SCOPE ? lists : undefined;
}

/** The scope only spares reading what it would hide anyway. */
export function probeOf({ name, namespace, within, kinds, cluster, uid }: Pattern, scope?: Scope): Probe {
  return [
    scope && scopeTest(scope),
    name && [name.at === 'whole' ? wholeSlots('wholeName', name.text) : partSlots('name', name)],
    namespace && [partSlots('namespace', namespace)],
    within !== undefined && [partSlots('namespace', { text: within, at: 'whole' })],
    kinds?.map((kind) => wholeSlots('kind', kind)),
    cluster !== undefined && [wholeSlots('cluster', cluster)],
    uid !== undefined && [wholeSlots('uid', uid)],
  ].filter((test) => Array.isArray(test));
}

/** The blocks, last first, that pass one of the probes. `sliceOf` gives a slot's slice. */
export function candidateBlocks(
  probes: readonly Probe[],
  blocks: number,
  sliceOf: (slot: number) => Uint8Array,
): number[] {
  const found: number[] = [];
  const sliced = probes.map((tests) => tests.map((lists) => lists.map((slots) => slots.map(sliceOf))));
  for (let byte = (blocks - 1) >> 3; byte >= 0; byte--) {
    const withAll = (slices: Uint8Array[]): number => slices.reduce((bits, slice) => bits & (slice[byte] ?? 0), 0xff);
    const passing = (lists: Uint8Array[][]): number => lists.reduce((bits, slices) => bits | withAll(slices), 0);
    const bits = sliced.reduce((any, tests) => any | tests.reduce((all, test) => all & passing(test), 0xff), 0);
    for (let block = Math.min(blocks, 8 * byte + 8) - 1; block >= 8 * byte; block--)
      if (bits & (1 << (block & 7))) found.push(block);
  }
  return found;
}
