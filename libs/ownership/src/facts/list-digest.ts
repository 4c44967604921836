// The digest of a stream's live objects is the sum of their hashes, so order does not matter, and a change updates it.
import { type Snapshot, canonicalJson, sha256 } from '#contracts';

const BITS = 128;
const DIGITS = BITS / 4;
/** An object must count the same once it is stored, and Postgres gets U+FFFD for NUL and lone surrogates. */
const UNSTORABLE = /\\\\|\\u0000|\\ud[89a-f][0-9a-f]{2}/g;

function termOf(paths: readonly string[], object: Snapshot): bigint {
  let text = canonicalJson([paths, object]);
  if (text.includes('\\u')) text = text.replace(UNSTORABLE, (found) => (found === '\\\\' ? found : '\ufffd'));
  return BigInt(`0x${sha256(text).slice(0, DIGITS)}`);
}

export class ListDigest {
  private sum: bigint;

  /** Without `text`, it starts as that of no objects. */
  constructor(text = '0') {
    this.sum = BigInt(`0x${text}`);
  }

  add(paths: readonly string[], object: Snapshot): void {
    this.sum += termOf(paths, object);
  }

  remove(paths: readonly string[], object: Snapshot): void {
    this.sum -= termOf(paths, object);
  }

  get text(): string {
    return BigInt.asUintN(BITS, this.sum).toString(16);
  }
}

export function listDigest(paths: readonly string[], objects: Iterable<Snapshot>): string {
  const digest = new ListDigest();
  for (const object of objects) digest.add(paths, object);
  return digest.text;
}
