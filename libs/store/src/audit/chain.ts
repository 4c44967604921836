// What makes a chain sound. No I/O.
import { type AuditRecord, type ChainCheck, canonicalJson, sha256 } from '#contracts';

/** A place in the chain: just after this record. */
export interface Position {
  readonly id: number;
  readonly hash: string;
}

export const GENESIS: Position = { id: 0, hash: '0'.repeat(64) };

/** A row as it is stored, which may have been tampered with. */
export interface Link extends Position {
  readonly time: Date;
  readonly record: Partial<AuditRecord> | null;
}

export type Problem = NonNullable<ChainCheck['problem']>;

export const chain = (previous: string, record: unknown): string => sha256(previous + canonicalJson(record));

export const problemWith = (id: number, what: string): Problem => ({ id, message: `record ${id} ${what}` });

/** What is wrong with a link that should follow `previous`, in a chain whose last record is `head`. */
export function faultIn({ id, time, record, hash }: Link, previous: Position, head: Position): Problem | undefined {
  if (id <= previous.id || previous.id >= head.id) return problemWith(id, 'was inserted');
  if (id > previous.id + 1) return problemWith(previous.id + 1, 'was removed');
  if (record?.id !== id) return problemWith(id, 'was changed, or another was put in its place');
  if (chain(previous.hash, record) !== hash || Date.parse(record.time ?? '') !== Number(time))
    return problemWith(id, 'was changed');
  return undefined;
}

/** What is wrong with a chain that stops at `last`. */
export function faultAtEnd(last: Position, head: Position): Problem | undefined {
  if (last.id < head.id) return problemWith(last.id + 1, 'and all after it were removed');
  return last.hash === head.hash ? undefined : problemWith(last.id, 'is not the one that was written');
}

/** The chain must start where its newest `Prune` record says. */
export function faultInBase(base: Position, vouched: Position = GENESIS): Problem | undefined {
  if (base.id === vouched.id && base.hash === vouched.hash) return undefined;
  return {
    id: Math.min(base.id, vouched.id) + 1,
    message: `the records up to ${base.id} were removed, and no Prune record vouches for that`,
  };
}
