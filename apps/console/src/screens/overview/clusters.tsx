import { type ReactNode, useState } from 'react';
import { type KnownCluster, type Status, printable } from '#contracts';
import { ownerBackupWarnings } from '#ownership';
import { call } from '../../api/client.js';
import { useLive, useMayIn } from '../../api/live.js';
import { counted, number, sentence, sum } from '../../format.js';
import { linkTo } from '../../links.js';
import { Decision, Dialog } from '../../parts/dialog.js';
import { Ago, Badge } from '../../parts/labels.js';
import { Empty } from '../../parts/states.js';
import { Table } from '../../parts/table.js';

type Cluster = Status['clusters'][number];

const blindIn = ({ streams }: Cluster): Cluster['streams'] => streams.filter(({ blind }) => blind !== undefined);
const troubleOf = (cluster: Cluster): number => (cluster.blind === undefined ? blindIn(cluster).length : 1e9);

function Health({ cluster }: { cluster: Cluster }): ReactNode {
  const blind = blindIn(cluster);
  if (cluster.blind !== undefined)
    return (
      <>
        <Badge tone="red">Blind</Badge>
        <small>{sentence(cluster.blind)}</small>
      </>
    );
  if (blind.length === 0) return <Badge tone="green">Healthy</Badge>;
  return (
    <details open={blind.length <= 3}>
      <summary>
        <Badge tone="amber">{counted(blind.length, 'blind stream')}</Badge>
      </summary>
      {blind.map(({ kind, blind: why = '' }) => (
        <small key={kind}>
          <strong>{kind}</strong>: {printable(why)}
        </small>
      ))}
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
          { title: 'Streams', fit: 'count', cell: ({ streams }) => number(streams.length) },
          { title: 'Objects', fit: 'count', cell: ({ streams }) => number(sum(streams.map(({ objects }) => objects))) },
          { title: 'Last contact', fit: 'count', cell: ({ heardAt }) => (heardAt ? <Ago time={heardAt} /> : 'never') },
        ]}
      />
      {accepting && <AcceptDialog cluster={accepting} onClose={() => setAccepting(undefined)} />}
    </>
  );
}
