import { type FoundObject, type ObjectRef, SEARCH_PAGE, type SearchQuery, type SearchResults } from '#contracts';
import { type Pattern, foldCase, narrowed, needsVocabulary, patternsOf, wholeNames } from '#forensics';
import { Conditions, foreignCursor, readCursor } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { readUnlinkedStart } from '../pruning/position.js';
import { type IdRange, readCandidates } from './candidates.js';
import { fitsAny } from './matching.js';
import { SOURCES, type Source } from './sources.js';
import { NO_VOCABULARY, readVocabulary } from './vocabulary.js';

/** A common text fills its page from the first few ranges, and a rare one has few. */
const RANGES_A_READ = { first: 16, growth: 4, most: 1024 };

/** A search goes through each source for whole names, and then through each for the others. */
interface Pass {
  readonly source: Source;
  readonly patterns: readonly Pattern[];
  readonly except: readonly Pattern[];
}

interface Row extends Omit<ObjectRef, 'namespace'> {
  id: string;
  namespace: string | null;
  state: FoundObject['state'];
  created: string | null;
  gone: Date | null;
}

async function passesOf(sql: Sql, { text, cluster, namespace, kind, exact }: SearchQuery): Promise<Pass[]> {
  const vocabulary = kind !== undefined || needsVocabulary(text) ? await readVocabulary(sql) : NO_VOCABULARY;
  const patterns = narrowed(patternsOf(text, vocabulary), {
    cluster: cluster && foldCase(cluster),
    within: namespace && foldCase(namespace),
    kinds: kind === undefined ? undefined : vocabulary.kindsOf(kind),
  });
  const whole = wholeNames(patterns);
  return [
    ...SOURCES.map((source) => ({ source, patterns: whole, except: [] })),
    ...SOURCES.map((source) => ({ source, patterns: exact ? [] : patterns, except: whole })),
  ];
}

/** The `offset 0`s keep Postgres to this order: a range of ids, the names in it, and the facts of those that match. */
function readMatches(sql: Sql, pass: Pass, ranges: readonly IdRange[], limit: number): Promise<Row[]> {
  const { rows, identity, facts } = pass.source;
  const where = new Conditions();
  const [given, most] = [where.bind(JSON.stringify(ranges)), where.bind(limit)];
  where.always(fitsAny(where, pass.patterns)).always(`not ${fitsAny(where, pass.except)}`);
  return sql.rows<Row>(
    `select found.* from jsonb_array_elements(${given}::text::jsonb) with ordinality as range(ids, place), lateral (
       select r.id, o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, facts.*
       from (select * from (${rows}) r where id > (ids ->> 0)::bigint and id <= (ids ->> 1)::bigint order by id desc offset 0) r,
         lateral (select ${identity}) o, lateral (${facts} offset 0) facts
       where ${String(where)} order by r.id desc limit ${most}
     ) found order by place, id desc limit ${most}`,
    ...where.parameters,
  );
}

async function readPass(sql: Sql, pass: Pass, ranges: readonly IdRange[], limit: number): Promise<Row[]> {
  const rows: Row[] = [];
  for (let [start, count] = [0, RANGES_A_READ.first]; start < ranges.length && rows.length < limit;) {
    rows.push(...(await readMatches(sql, pass, ranges.slice(start, start + count), limit - rows.length)));
    [start, count] = [start + count, Math.min(RANGES_A_READ.most, count * RANGES_A_READ.growth)];
  }
  return rows;
}

const below = (ranges: readonly IdRange[], id: number): IdRange[] =>
  ranges.filter(([after]) => after < id).map(([after, last]) => [after, Math.min(last, id - 1)]);

function toFound({ cluster, kind, namespace, name, uid, state, created, gone }: Row): FoundObject {
  const goneAt = state === 'Gone' ? gone?.toISOString() : undefined;
  return { object: present({ cluster, kind, namespace, name, uid }), state, createdAt: created ?? undefined, goneAt };
}

/** One page of the recorded objects that match. Call it in a snapshot. A cursor is the last row's id and its pass. */
export async function searchObjects(sql: Sql, query: SearchQuery): Promise<SearchResults> {
  await sql.rows(`select set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true)`);
  const { id = Infinity, rest = '0' } = readCursor(query.cursor);
  const [passes, first, limit] = [await passesOf(sql, query), Number(rest), query.limit ?? SEARCH_PAGE];
  if (!passes[first]) throw foreignCursor();
  const rangesOf = await readCandidates(
    sql,
    passes.flatMap(({ patterns }) => patterns),
  );
  const found: { row: Row; cursor: string }[] = [];
  for (const [i, pass] of passes.entries()) {
    if (i < first || pass.patterns.length === 0 || found.length > limit) continue;
    const ranges = below(rangesOf(pass.source, pass.patterns), i === first ? Number(id) : Infinity);
    const rows = await readPass(sql, pass, ranges, limit + 1 - found.length);
    found.push(...rows.map((row) => ({ row, cursor: `${row.id}:${i}` })));
  }
  // An object can be in the backups of both its Namespace and its CRD.
  const page = new Map(found.slice(0, limit).map(({ row }) => [JSON.stringify([row.cluster, row.kind, row.uid]), row]));
  return {
    items: [...page.values()].map(toFound),
    next: found.length > limit ? found[limit - 1]?.cursor : undefined,
    unlinkedPrunedBefore: await readUnlinkedStart(sql),
  };
}
