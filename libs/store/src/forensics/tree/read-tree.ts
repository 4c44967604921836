import { type BlindSpell, TREE_LIMITS, type Tree, type TreeQuery, UsageError, UserError } from '#contracts';
import { type GraphSource, type Walked, edgesUnder, forecastDeletion, streamsUnderTree, walkTree } from '#forensics';
import { describe } from '#ownership';
import { readBlindPeriods } from '../../clusters/blind-periods.js';
import { readCatalogues } from '../../clusters/clusters.js';
import type { Sql } from '../../db/database.js';
import { readPruned, unprunedTime } from '../../log/log-start.js';
import { readFactsById } from '../../objects/read.js';
import { readPolicies } from '../../policies/policies.js';
import { readDependents } from './dependents.js';
import { wholeRecord } from './forecast-record.js';
import { readOwnerless, readOwners } from './owners.js';
import { readRoot } from './root.js';
import type { StoredVertex } from './vertices.js';

/** A client's clock may be this far ahead of the database's. */
const MOST_SKEW_MS = 60_000;

type Counted = { readonly total: number };

const limitsOf = ({ direction = 'both', depth, fanOut, maxNodes, ifDeleted }: TreeQuery): Tree['limits'] => ({
  direction: ifDeleted ? 'down' : direction,
  depth: depth ?? TREE_LIMITS.depth.usual,
  fanOut: fanOut ?? TREE_LIMITS.fanOut.usual,
  maxNodes: maxNodes ?? TREE_LIMITS.maxNodes.usual,
});

async function forecast(
  sql: Sql,
  root: StoredVertex,
  limits: Tree['limits'],
): Promise<Walked & Pick<Tree, 'forecast'>> {
  const [fact] = await readFactsById(sql, root.row === undefined || root.death ? [] : [root.row]);
  if (!fact)
    throw new UserError(`${describe(root.node.object)} is gone already; leave --if-deleted out to see what it took`);
  const { policies } = await readPolicies(sql);
  return forecastDeletion(fact, await wholeRecord(sql), policies, await sql.now(), limits);
}

/** How many more dependents a level has than the caller may see. */
async function countHidden(
  sql: Sql,
  level: readonly StoredVertex[],
  seen: readonly Counted[],
  at?: number,
): Promise<number> {
  const sum = (found: readonly Counted[]): number => found.reduce((count, { total }) => count + total, 0);
  return sum(await readDependents(sql.unscoped, level, { each: 0, all: 0 }, at)) - sum(seen);
}

/** The graph around an object. Give it a snapshot, so that its levels agree. */
export async function readTree(sql: Sql, query: TreeQuery): Promise<Tree> {
  // Without statistics these queries look costly, and compiling them takes far longer than running them.
  // With them, one owner of most objects makes a scan of the table look best for every other owner too.
  await sql.rows(`select set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true)`);
  const at = query.at === undefined ? undefined : await unprunedTime(sql, query.at);
  const [now, limits, catalogues] = [await sql.now(), limitsOf(query), await readCatalogues(sql)];
  if (at !== undefined && at > now + MOST_SKEW_MS)
    throw new UsageError(`at: that time is still to come, as it is ${new Date(now).toISOString()}; check its zone`);
  const root = await readRoot(sql, query, at);
  let outside = 0;
  const source: GraphSource<StoredVertex> = {
    async neighbours(level, direction, allowance) {
      if (direction === 'up') return readOwners(sql, level, allowance, catalogues, at);
      const found = await readDependents(sql, level, allowance, at);
      if (sql.scope) outside += await countHidden(sql, level, found, at);
      return found;
    },
  };
  const graph = query.ifDeleted ? await forecast(sql, root, limits) : await walkTree(root, source, limits);

  const streams = streamsUnderTree(
    graph,
    limits.direction !== 'up',
    await sql.rows(`select cluster, kind, phase = 'stopped' as stopped from streams`),
    (await readPolicies(sql)).policies,
    catalogues,
  );
  const lasts = ({ until }: BlindSpell): boolean => until === undefined;
  const periods = (await readBlindPeriods(sql, streams, at ?? now, at)).filter(
    (period) => at !== undefined || lasts(period),
  );
  const went = at === undefined && root.node.gone ? Date.parse(root.node.gone.lastSeen ?? root.node.gone.time) : 0;
  const earlier = went ? (await readBlindPeriods(sql, streams, went, went)).filter((period) => !lasts(period)) : [];
  const ownerless = query.ifDeleted ? [] : edgesUnder(periods, await readOwnerless(sql, root, at));
  const { nodes, edges, omitted, ...rest } = graph;
  return {
    root: root.node.id,
    time: new Date(at ?? now).toISOString(),
    view: query.ifDeleted ? 'IfDeleted' : at === undefined ? 'Present' : 'Past',
    limits,
    nodes,
    edges: edgesUnder(periods, edges),
    ...(ownerless.length > 0 && { ownerless: ownerless.map(({ type, controller, ...finding }) => finding) }),
    omitted,
    blind: [...earlier, ...periods],
    ...(await readPruned(sql)),
    ...(outside > 0 && { outside }),
    ...rest,
  };
}
