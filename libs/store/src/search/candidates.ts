// Which rows a search has to read.
import { type Pattern, SLOTS, candidateBlocks, probeOf } from '#forensics';
import type { Sql } from '../db/database.js';
import type { Source } from './sources.js';

/** The rows with ids above `after`, up to `last`. */
export type IdRange = readonly [after: number, last: number];

interface Row {
  source: string;
  last: number;
  bounds: number[];
  slices: Buffer;
}

/** Reads what the index knows about some patterns. The result gives the ranges that may hold a match, highest first. */
export async function readCandidates(
  sql: Sql,
  patterns: readonly Pattern[],
): Promise<(source: Source, some: readonly Pattern[]) => IdRange[]> {
  const slots = [...new Set(patterns.flatMap((pattern) => probeOf(pattern, sql.scope).flat(2)))];
  const segments = await sql.unscoped.rows<Row>(
    `select source, last_id::float8 as last, bounds, (
       select string_agg(substring(slices from slot * width + 1 for width), '' order by place)
       from unnest($1::integer[]) with ordinality as given(slot, place)) as slices
     from search_segments, lateral (select octet_length(slices) / ${SLOTS} as width) each order by after_id desc`,
    slots,
  );
  const places = new Map(slots.map((slot, place) => [slot, place]));
  return ({ name }, some) => {
    const [own, probes] = [
      segments.filter(({ source }) => source === name),
      some.map((pattern) => probeOf(pattern, sql.scope)),
    ];
    const indexed = own.flatMap(({ bounds, slices }) => {
      const width = slices.length / slots.length;
      const sliceOf = (slot: number): Uint8Array => slices.subarray((places.get(slot) ?? 0) * width);
      return candidateBlocks(probes, bounds.length - 1, sliceOf).map((block): IdRange => [
        bounds[block] ?? 0,
        bounds[block + 1] ?? 0,
      ]);
    });
    return [[own[0]?.last ?? 0, Number.MAX_SAFE_INTEGER], ...indexed];
  };
}
