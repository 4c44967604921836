import type { ChainCheck } from '#contracts';
import type { Database, Sql } from '../db/database.js';
import { type Bounds, readBounds, readLinks } from './bounds.js';
import {
  GENESIS,
  type Link,
  type Position,
  type Problem,
  chain,
  faultAtEnd,
  faultIn,
  faultInBase,
  problemWith,
} from './chain.js';

const RECORDS_A_READ = 500;

/** A forged record can fit its place. It shows only when the real one turns up further on. */
async function displacedBy(sql: Sql, link: Link, base: Position): Promise<Problem | undefined> {
  const id = link.record?.id;
  if (id === undefined || !Number.isSafeInteger(id) || id <= base.id || id >= link.id) return undefined;
  const near = [base, ...(await readLinks(sql, id - 2, 2))];
  const [before, inPlace] = [id - 1, id].map((wanted) => near.find((each) => each.id === wanted));
  const isReal = before && chain(before.hash, link.record) === link.hash;
  return isReal && inPlace?.hash !== link.hash ? problemWith(id, 'was inserted') : undefined;
}

interface Stretch {
  readonly bounds: Bounds;
  /** The last sound record. */
  readonly at: Position;
  readonly anchored: boolean;
  readonly done: boolean;
  readonly problem?: Problem;
}

async function walk(sql: Sql, from: Position, anchor: string | undefined): Promise<Stretch> {
  const bounds = await readBounds(sql);
  const { base, head } = bounds;
  // Pruning may have removed records since the last stretch. It verifies them itself before it does.
  const fromBase = from.id <= base.id;
  let at = fromBase ? base : from;
  let anchored = at.hash === anchor;
  const links = await readLinks(sql, fromBase ? undefined : at.id, RECORDS_A_READ);
  for (const link of links) {
    const fault = faultIn(link, at, head);
    if (fault) return { bounds, at, anchored, done: true, problem: (await displacedBy(sql, link, base)) ?? fault };
    at = link;
    anchored ||= at.hash === anchor;
  }
  const done = links.length < RECORDS_A_READ;
  const problem = done ? (faultAtEnd(at, head) ?? faultInBase(base, bounds.vouched)) : undefined;
  return { bounds, at, anchored, done, problem };
}

function unknownAnchor({ base }: Bounds): Problem {
  const pruned = base.id > 0 ? `; it may be in the pruned part, before record ${base.id}, so try a later one` : '';
  return { message: `the anchor is not in the chain${pruned}` };
}

/**
 * Walks the chain, a stretch to a snapshot, so that the embedded database is never held for long. `anchor` is an
 * earlier head, which shows that the audit trail was not rewritten as a whole.
 */
export async function verifyAudit(database: Database, anchor?: string): Promise<ChainCheck> {
  let anchored = anchor === undefined || anchor === GENESIS.hash;
  for (let from = GENESIS; ;) {
    const stretch = await database.snapshot((sql) => walk(sql, from, anchor));
    [from, anchored] = [stretch.at, anchored || stretch.anchored];
    if (!stretch.done) continue;
    const { base, start } = stretch.bounds;
    const problem = stretch.problem ?? (anchored ? undefined : unknownAnchor(stretch.bounds));
    return {
      intact: problem === undefined,
      records: from.id - base.id,
      head: from.hash,
      pruned: start && { ...base, before: start.toISOString() },
      problem,
    };
  }
}
