import { type Status, counted } from '#contracts';
import { describe, ownerBackupWarnings } from '#ownership';
import { age } from '../../output/cells.js';
import { Table } from '../../output/table.js';
import { paragraphs } from '../../output/wrap.js';
import { pauseText } from '../pause/output.js';
import { windowNotes, windowTable } from './windows.js';

type Cluster = Status['clusters'][number];
type Stream = Cluster['streams'][number] & { cluster: string };

const CLUSTERS_AT_A_GLANCE = 20;
const CLUSTERS_NAMED = 5;

const tally = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(', ') || 'none';

function healthOf({ blind, totals }: Cluster): string {
  if (blind) return `blind: ${blind}`;
  if (totals.listing > 0 && totals.listing === totals.blind)
    return `listing ${counted(totals.listing, 'kind')} for the first time`;
  return totals.blind > 0 ? `${counted(totals.blind, 'stream')} blind` : 'watching';
}

/** The table of a large fleet has scrolled away by the time that this is read. */
function fleetNotes(clusters: readonly Cluster[]): string[] {
  if (clusters.length <= CLUSTERS_AT_A_GLANCE) return [];
  const blind = clusters.filter((cluster) => cluster.blind);
  const partly = clusters.filter((cluster) => !cluster.blind && cluster.totals.blind > 0);
  const some = (state: string, chosen: readonly Cluster[]): string[] => {
    const names = chosen.slice(0, CLUSTERS_NAMED).map(({ name }) => name);
    if (chosen.length > names.length) names.push('and others');
    return chosen.length > 0 ? [`${chosen.length} ${state} (${names.join(', ')})`] : [];
  };
  const watching = `${clusters.length - blind.length - partly.length} watching`;
  return [`Clusters: ${[watching, ...some('blind', blind), ...some('with blind streams', partly)].join(', ')}`];
}

function policyClusterNotes({ policyCluster }: Status): string[] {
  if (!policyCluster) return [];
  const { name, readAt, problem, objects } = policyCluster;
  const read = readAt ? `${counted(objects.length, 'object')}, read ${age(readAt)} ago` : 'not read yet';
  return [
    `Policy cluster ${name}: ${read}${problem ? `; ${problem}` : ''}`,
    ...objects.flatMap((object) => (object.problem ? `OwnershipPolicy ${object.name}: ${object.problem}` : [])),
  ];
}

/** `wide` lists every stream; otherwise only those that are blind for a reason of their own. */
export function statusText(status: Status, wide: boolean): string {
  const clusters = new Table<Cluster>(
    [
      { title: 'CLUSTER', cell: ({ name }) => name },
      { title: 'STREAMS', cell: ({ totals }) => totals.streams },
      { title: 'OBJECTS', cell: ({ totals }) => totals.objects },
      { title: 'LAST HEARD', cell: ({ heardAt }) => heardAt && `${age(heardAt)} ago` },
      { title: 'FINGERPRINT', cell: ({ fingerprint }) => fingerprint, wide: true },
      { title: 'STATE', cell: healthOf, prose: true },
    ],
    wide,
  ).render(status.clusters);
  const streams = new Table<Stream>(
    [
      { title: 'CLUSTER', cell: ({ cluster }) => cluster },
      { title: 'STREAM', cell: ({ kind }) => kind },
      { title: 'OBJECTS', cell: ({ objects }) => objects },
      { title: 'STATE', cell: ({ blind }) => (blind ? `blind: ${blind}` : 'watching'), prose: true },
    ],
    wide,
  ).render(
    status.clusters.flatMap(({ name, blind, streams }) =>
      streams.filter((stream) => wide || (stream.blind && !blind)).map((stream) => ({ ...stream, cluster: name })),
    ),
  );
  const policies = new Table<Status['policies'][number]>(
    [
      { title: 'POLICY', cell: ({ name }) => name },
      { title: 'MODE', cell: ({ mode }) => mode },
      { title: 'SOURCE', cell: ({ source }) => source },
      { title: 'DIGEST', cell: ({ digest }) => digest, wide: true },
      { title: 'FINDINGS', cell: ({ findings }) => tally(findings), prose: true },
    ],
    wide,
  ).render(status.policies);

  const windows = windowTable(status.windows ?? [], wide);

  const unlisted = status.clusters
    .filter(({ blind }) => !blind)
    .reduce((sum, { totals, streams }) => sum + totals.blind - streams.filter(({ blind }) => blind).length, 0);
  const notes = [
    ...(unlisted > 0 ? [`Not shown: ${counted(unlisted, 'blind stream')}. \`-o wide\` lists every stream.`] : []),
    ...fleetNotes(status.clusters),
    ...(status.diskFull ? [`Disk full: ${status.diskFull}`] : []),
    ...(status.databaseNearLimit ? [`Short of room: ${status.databaseNearLimit}`] : []),
    `Plans: ${tally(status.plans)}`,
    `Lag: ${counted(status.lag.messages, 'message')} to read, ${counted(status.lag.objects, 'object')} to judge`,
    ...status.policies.flatMap(({ name, warnings }) => warnings.map((warning) => `Policy ${name}: ${warning}`)),
    ...status.clusters.flatMap((cluster) =>
      ownerBackupWarnings(cluster).map((warning) => `Cluster ${cluster.name}: ${warning}`),
    ),
    ...policyClusterNotes(status),
    ...windowNotes(status.windows ?? []),
    ...status.pauses.map(pauseText),
    ...status.failures.map(
      ({ cluster, policy, objects, message }) =>
        `Cannot delete ${counted(objects, 'object')} under policy ${policy} in ${cluster}: ${message}`,
    ),
    ...status.failedPutBacks.map(
      ({ message, ...object }) =>
        `RESTORE BY HAND: ${describe(object, '')} was deleted just as its owner returned, and could not be restored: ${message}`,
    ),
    ...(status.unreadableMessages > 0
      ? [`Skipped: ${counted(status.unreadableMessages, 'message')} that could not be read`]
      : []),
  ];
  return [clusters || 'No watcher has reported a cluster yet.\n', streams, policies, windows, paragraphs(notes, wide)]
    .filter(Boolean)
    .join('\n');
}
