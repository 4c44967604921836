// What a graph cannot show by itself. The lines are not escaped yet.
import {
  type BlindSpell,
  FORECAST_LIMITS,
  TREE_LIMITS,
  type Tree,
  type TreeForecast,
  counted,
  outsideInWords,
  toSecond,
  unlinkedPruned,
} from '#contracts';
import type { ShellCommand } from '../../output/wrap.js';
import { flagFor, number, period, rootOf } from './words.js';

const MOST_PERIODS_SHOWN = 5;

function blindNotes(periods: readonly BlindSpell[]): string[] {
  if (periods.length === 0) return [];
  const lines = periods.slice(0, MOST_PERIODS_SHOWN).map(({ cluster, kind, since, until, reason }) => {
    const when = [since && ` from ${toSecond(since)}`, until ? ` until ${toSecond(until)}` : ' until now'];
    return `  ${kind} in cluster ${cluster}${when.join('')}: ${reason}`;
  });
  if (periods.length > lines.length) lines.push(`  and ${number(periods.length - lines.length)} more, in -o json`);
  return ['Gleaner was blind, so this may be incomplete or out of date:', ...lines];
}

/** The same question with each limit that cut it raised, and where that is not enough, other ways. */
function omissionNotes(tree: Tree, connection: readonly string[]): (string | ShellCommand)[] {
  const { omitted, limits, view, nodes } = tree;
  if (omitted.length === 0) return [];
  const total = omitted.reduce((sum, { count }) => sum + count, 0);
  const cuts = (limit: string) => omitted.filter((each) => each.limit === limit);
  const wanted = {
    depth: limits.depth * (cuts('depth').length > 0 ? 2 : 1),
    fanOut: limits.fanOut + Math.max(0, ...cuts('fanOut').map(({ count }) => count)),
    maxNodes: Math.max(nodes.length + total, limits.maxNodes * (cuts('maxNodes').length > 0 ? 2 : 1)),
  };
  const raised = (['depth', 'fanOut', 'maxNodes'] as const).flatMap((name) => {
    const value = Math.min(wanted[name], TREE_LIMITS[name].most);
    return value === TREE_LIMITS[name].usual ? [] : [flagFor(name), String(value)];
  });
  const { cluster, kind, namespace, name, uid = '' } = rootOf(tree).object;
  const again = [
    ...['gleaner', 'tree', `${kind}/${name}`, ...(namespace ? ['-n', namespace] : []), '--cluster', cluster],
    ...(view === 'IfDeleted' ? ['--if-deleted'] : limits.direction === 'both' ? [] : ['--direction', limits.direction]),
    ...(view === 'Past' ? ['--at', tree.time] : []),
    ...(rootOf(tree).gone ? ['--uid', uid] : []),
  ];
  const notes = [
    `Left out: ${counted(total, 'link')}, and everything behind them. To see more:`,
    { command: [...again, ...raised, ...connection] },
  ];
  const widest = omitted.reduce((a, b) => (b.count > a.count ? b : a));
  const owner = nodes.find(({ id }) => id === widest.node);
  if (wanted.fanOut <= TREE_LIMITS.fanOut.most || owner?.object.uid === undefined) return notes;
  const list = owner.gone ? ['audit'] : ['findings', '--all'];
  return [
    ...notes,
    `A graph holds ${number(TREE_LIMITS.maxNodes.most)} nodes at most. This lists all of the owner's ${owner.gone ? 'audit records' : 'dependents'}:`,
    { command: ['gleaner', ...list, '--owner', owner.object.uid, ...connection] },
  ];
}

function forecastNotes({ complete, examined, budgets }: TreeForecast): string[] {
  const passed = budgets.filter(({ exceeded }) => exceeded);
  return [
    ...passed.flatMap(({ policy, deletions, owners, budget }) => [
      `Policy ${policy} would exceed its budget, so its plans would need approval:`,
      `  this adds ${counted(deletions, 'deletion')} for ${counted(owners, 'owner')}; it allows ${number(budget.deletions)} in a cluster and ${counted(budget.owners, 'owner')} in ${period(budget.perSeconds)}.`,
      ...(budget.percent === undefined
        ? []
        : [`  It also allows no more than ${budget.percent}% of the objects that it covers in a cluster.`]),
    ]),
    ...(complete
      ? []
      : [
          `The forecast stopped after ${counted(examined, 'object')} (its limits are ${number(FORECAST_LIMITS.objects)} objects and ${FORECAST_LIMITS.waves} levels). More may be deleted.`,
        ]),
    'Only watched kinds are counted. Nothing was changed.',
  ];
}

/** `connection` has the flags by which the server was reached. */
export function treeNotes(tree: Tree, connection: readonly string[]): (string | ShellCommand)[] {
  const { forecast, prunedBefore, unlinkedPrunedBefore, blind, nodes, outside, ownerless = [] } = tree;
  const looksBack = nodes.some(({ state }) => state === 'Gone' || state === 'NeverSeen');
  return [
    ...ownerless.map(
      ({ policy, verdict, reason, message }) => `${verdict}/${reason} under policy ${policy}: ${message}.`,
    ),
    ...blindNotes(blind),
    ...(looksBack && prunedBefore !== undefined
      ? [`Events before ${toSecond(prunedBefore)} were pruned; \`gleaner audit\` may still have the deletions.`]
      : []),
    ...(unlinkedPrunedBefore && (looksBack || tree.time < unlinkedPrunedBefore)
      ? [unlinkedPruned(unlinkedPrunedBefore)]
      : []),
    ...(outside ? [`${outsideInWords(outside)}, and left out.`] : []),
    ...omissionNotes(tree, connection),
    ...(forecast ? forecastNotes(forecast) : []),
  ];
}
