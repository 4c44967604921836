// The owners or the dependents of one object as a table, for when they are too many to draw.
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { type ObjectQuery, type OwnerRef, type Tree, type TreeOmission, groupBy } from '#contracts';
import { describe } from '#ownership';
import { useLive } from '../../api/live.js';
import { counted, number } from '../../format.js';
import { linkTo } from '../../links.js';
import { linkWith } from '../../location.js';
import { Coded, ObjectName } from '../../parts/labels.js';
import { Card } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { Table } from '../../parts/table.js';
import { VERDICT_LABELS } from '../../words.js';
import { STATE_LABELS, linkWords } from './words.js';

type Which = 'owners' | 'dependents';

/** How many are listed, at first and after each "Show more". The last is all that the API gives. */
const SIZES = [200, 1000, 10_000];
const BY_NAME = new Intl.Collator('en', { numeric: true });

export function relativesLink(
  object: OwnerRef,
  isRoot: boolean,
  direction: TreeOmission['direction'],
  at?: string,
): string {
  const { cluster, kind, namespace, name, uid } = object;
  const list: Which = direction === 'up' ? 'owners' : 'dependents';
  return isRoot ? linkWith({ list }) : linkTo('object', { cluster, kind, namespace, name, uid, at, list });
}

function RelativeTable({ tree, which, at }: { tree: Tree; which: Which; at?: string }): ReactNode {
  const ties = groupBy(tree.edges, (edge) => (which === 'owners' ? edge.owner : edge.dependent));
  const relatives = tree.nodes
    .filter(({ id }) => ties.has(id))
    .sort((a, b) => BY_NAME.compare(describe(a.object, ''), describe(b.object, '')));
  if (relatives.length === 0) return <Empty title={`No ${which} were recorded for this time`} />;
  return (
    <Table
      label={`The ${which}`}
      items={relatives}
      keyOf={({ id }) => id}
      columns={[
        { title: 'Object', cell: ({ object }) => <ObjectName object={object} at={at} /> },
        { title: 'State', fit: 'tight', cell: ({ state }) => <Coded code={state} labels={STATE_LABELS} /> },
        {
          title: 'Linked by',
          cell: ({ id }) =>
            ties.get(id)?.map((edge) => (
              <div key={linkWords(edge)}>
                {linkWords(edge)} {edge.verdict && <Coded code={edge.verdict} labels={VERDICT_LABELS} />}
              </div>
            )),
        },
      ]}
    />
  );
}

export function Relatives({ of, which }: { of: ObjectQuery; which: Which }): ReactNode {
  const [step, setStep] = useState(0);
  const [size = 0, direction] = [SIZES[step], which === 'owners' ? ('up' as const) : ('down' as const)];
  const query = useLive('getTree', { ...of, direction, depth: 1, fanOut: size, maxNodes: size }, { smooth: true });
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => panel.current?.focus(), []);
  return (
    <div ref={panel} tabIndex={-1}>
      <Card
        title={of.at === undefined ? `All ${which}` : `All ${which}, at that time`}
        aside={<a href={linkWith({ list: undefined })}>Close</a>}
      >
        <Loaded query={query}>
          {(tree) => {
            const left = tree.omitted.find(({ node }) => node === tree.root)?.count;
            return (
              <>
                <RelativeTable tree={tree} which={which} at={of.at} />
                {left !== undefined && (
                  <p className="foot row">
                    {counted(left, `more ${which.slice(0, -1)}`)}
                    {step + 1 < SIZES.length ? (
                      <button onClick={() => setStep(step + 1)}>Show more</button>
                    ) : (
                      `, beyond the ${number(size)} objects that one answer can hold.`
                    )}
                  </p>
                )}
              </>
            );
          }}
        </Loaded>
      </Card>
    </div>
  );
}
