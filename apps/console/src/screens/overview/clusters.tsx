import { type ReactNode, useState } from 'react';
import { type KnownCluster, type Status, printable } from '#contracts';
import { ownerBackupWarnings } from '#ownership';
import { call } from '../../api/client.js';
import { useLive, useMayIn } from '../../api/live.js';
import { counted, number, sentence } from '../../format.js';
import { linkTo } from '../../links.js';
import { Decision, Dialog } from '../../parts/dialog.js';
import { Ago, Badge } from '../../parts/labels.js';
import { Empty } from '../../parts/states.js';
import { Table } from '../../parts/table.js';

type Cluster = Status['clusters'][number];

const troubleOf = (cluster: Cluster): number => (cluster.blind === undefined ? cluster.totals.blind : 1e9);

function Health({ cluster }: { cluster: Cluster }): ReactNode {
  const { streams, totals } = cluster;
  if (cluster.blind !== undefined)
    return (
      <>
        <Badge tone="red">Blind</Badge>
        <small>{sentence(cluster.blind)}</small>
      </>
    );
  if (totals.blind === 0) return <Badge tone="green">Healthy</Badge>;
  return (
    <details open={totals.blind <= 3}>
      <summary>
        <Badge tone="amber">{counted(totals.blind, 'blind stream')}</Badge>
      </summary>
      {streams.map(({ kind, blind: why = '' }) => (
        <small key={kind}>
          <strong>{kind}</strong>: {printable(why)}
        </small>
      ))}
      {totals.blind > streams.length && <small>and {number(totals.blind - streams.length)} more</small>}
    </details>
  );
}

function AcceptDialog({ cluster, onClose }: { cluster: KnownCluster; onClose: () => void }): ReactNode {
  const { name, offeredFingerprint: fingerprint } = cluster;
  return (
    <Dialog title={`Accept the new ${printable(name)}?`} onClose={onClose}>
      <Decision
        verb="Accept"
        danger
        onClose={onClose}
        decide={(reason) => call('acceptCluster', { cluster: name, fingerprint, reason })}
      >
        <p>
          Another cluster, <code>{fingerprint}</code>, answers under this name. Accepting it forgets the old one's
          objects and cancels its open plans. Whatever then lacks an owner is a stray.
        </p>
      </Decision>
    </Dialog>
  );
}

export function Clusters({ clusters }: { clusters: readonly Cluster[] }): ReactNode {
  const [accepting, setAccepting] = useState<KnownCluster>();
  const enabled = useMayIn('admin')() && clusters.some(({ blind }) => blind !== undefined);
  const { data: known } = useLive('listClusters', {}, { enabled });
  const offer = (name: string): ReactNode => {
    const replaced = enabled && known?.items.find((each) => each.name === name && each.state === 'Replaced');
    return replaced && <button onClick={() => setAccepting(replaced)}>Accept the new cluster</button>;
  };
  if (clusters.length === 0)
    return <Empty title="No cluster has reported yet">Start a watcher, and its clusters will show here.</Empty>;
  return (
    <>
      <Table
        label="Clusters, the unhealthy first"
        items={clusters.toSorted((a, b) => troubleOf(b) - troubleOf(a))}
        keyOf={({ name }) => name}
        first={10}
        columns={[
          {
            title: 'Cluster',
            cell: ({ name }) => <a href={linkTo('findings', { cluster: name })}>{printable(name)}</a>,
          },
          {
            title: 'Health',
            cell: (cluster) => (
              <>
                <Health cluster={cluster} />
                {ownerBackupWarnings(cluster).map((warning) => (
                  <small key={warning}>{sentence(warning)}</small>
                ))}
                {offer(cluster.name)}
              </>
            ),
          },
          { title: 'Streams', fit: 'count', cell: ({ totals }) => number(totals.streams) },
          { title: 'Objects', fit: 'count', cell: ({ totals }) => number(totals.objects) },
          { title: 'Last contact', fit: 'count', cell: ({ heardAt }) => (heardAt ? <Ago time={heardAt} /> : 'never') },
        ]}
      />
      {accepting && <AcceptDialog cluster={accepting} onClose={() => setAccepting(undefined)} />}
    </>
  );
}
