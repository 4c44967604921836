// An empty list of findings or plans must not pass for a clean fleet while Gleaner has yet to see all of it.
import { type Status, counted } from '#contracts';
import type { Client } from '../../client.js';
import type { ListFlags } from '../../filters.js';
import { isData } from '../../output/lists.js';
import { explain } from '../../output/wrap.js';

type Cluster = Status['clusters'][number];

const named = (clusters: readonly Cluster[]): string =>
  clusters.length > 3 ? counted(clusters.length, 'cluster') : clusters.map(({ name }) => name).join(', ');

/** `cluster` is the one that the list was limited to. */
export function emptyListText(what: 'findings' | 'plans', { clusters, lag }: Status, cluster?: string): string {
  const chosen = clusters.filter(({ name }) => cluster === undefined || name === cluster);
  const listing = chosen.filter(({ blind, totals }) => !blind && totals.listing > 0);
  const blind = chosen.filter((each) => each.blind ?? each.totals.blind > 0);
  const unlisted = chosen.filter(({ totals }) => totals.streams === 0);
  const early = `It is too early to show ${what}:`;
  if (clusters.length === 0) return `${early} no watcher has reported a cluster yet.`;
  if (chosen.length === 0) return `Gleaner knows no cluster ${cluster}; \`gleaner cluster list\` has the names.`;
  if (listing.length > 0)
    return `${early} the first lists of ${named(listing)} are still running. \`gleaner status\` shows their progress.`;
  if (blind.length > 0)
    return `No ${what}, but Gleaner cannot read all of ${named(blind)}; \`gleaner status\` says why.`;
  if (unlisted.length > 0) return `No ${what} so far: nothing has been listed in ${named(unlisted)} yet.`;
  if (lag.objects > 0) return `No ${what} so far, with ${counted(lag.objects, 'object')} still to judge.`;
  return `No ${what}.`;
}

export async function explainEmptyList(
  client: Client,
  what: 'findings' | 'plans',
  { output, cluster }: ListFlags,
): Promise<void> {
  if (!isData(output)) explain(emptyListText(what, await client.call('getStatus', { streams: 'blind' }), cluster));
}
