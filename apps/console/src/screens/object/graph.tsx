import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { type Tree, type TreeNode, outsideInWords, printable, unlinkedPruned } from '#contracts';
import { bareKind, describe } from '#ownership';
import { counted, sentence, utc } from '../../format.js';
import { objectLink } from '../../links.js';
import { Coded, ObjectName } from '../../parts/labels.js';
import { Table } from '../../parts/table.js';
import { VERDICT_LABELS } from '../../words.js';
import { BOX, layOut } from './layout.js';
import { relativesLink } from './relatives.js';
import { STATE_LABELS, linkWords } from './words.js';

function Box({
  node,
  x,
  y,
  isRoot,
  at,
}: {
  node: TreeNode;
  x: number;
  y: number;
  isRoot: boolean;
  at?: string;
}): ReactNode {
  const { object, state, gone } = node;
  const [words, tone] = STATE_LABELS[state] ?? [state, 'grey'];
  return (
    <a
      className={`node ${tone} ${state === 'Live' || state === 'Terminating' ? '' : 'absent'}`}
      href={objectLink(object, at)}
      aria-current={isRoot || undefined}
      title={printable(describe(object, ''))}
      style={{ left: x, top: y, ...BOX }}
    >
      <small>{bareKind(object.kind)}</small>
      <strong>
        {printable(object.displayName ?? object.name ?? describe({ ...object, kind: '', namespace: undefined }))}
      </strong>
      <span className="row spread">
        <small>{printable([object.cluster, object.namespace].filter(Boolean).join(' / '))}</small>
        <span className="dot">{state === 'Gone' && gone?.by === 'Gleaner' ? 'Collected' : words}</span>
      </span>
    </a>
  );
}

function AsList({ tree: { nodes, edges } }: { tree: Tree }): ReactNode {
  const objects = new Map(nodes.map(({ id, object }) => [id, object]));
  const name = (id: string): ReactNode => {
    const object = objects.get(id);
    return object && <ObjectName object={object} />;
  };
  return (
    // A phone has room for only one box of the graph.
    <details className="as-list" open={matchMedia('(width < 600px)').matches}>
      <summary>The same as a table, with the reasons</summary>
      <Table
        label="Links"
        items={edges}
        keyOf={({ owner, dependent, type, policy }) => JSON.stringify([owner, dependent, type, policy])}
        columns={[
          { title: 'Owner', cell: ({ owner }) => name(owner) },
          { title: 'Dependent', cell: ({ dependent }) => name(dependent) },
          { title: 'By', cell: linkWords },
          { title: 'Verdict', cell: ({ verdict }) => verdict && <Coded code={verdict} labels={VERDICT_LABELS} /> },
          { title: 'Why', cell: ({ message }) => message && sentence(message) },
        ]}
      />
    </details>
  );
}

export function Graph({ tree, at }: { tree: Tree; at?: string }): ReactNode {
  const { nodes, edges, omitted } = tree;
  const layout = useMemo(() => layOut({ nodes, edges, omitted }), [nodes, edges, omitted]);
  const { width, height } = layout;
  const view = useRef<HTMLDivElement>(null);
  const root = layout.nodes.find(({ node }) => node.id === tree.root);
  const [rootX = 0, rootY = 0] = [root?.x, root?.y];
  useEffect(() => {
    const box = view.current;
    box?.scrollTo(rootX + (BOX.width - box.clientWidth) / 2, rootY + (BOX.height - box.clientHeight) / 2);
  }, [rootX, rootY]);
  const objectOf = (id: string): TreeNode['object'] | undefined => nodes.find((node) => node.id === id)?.object;
  return (
    <>
      <div
        ref={view}
        className="graph"
        role="group"
        aria-label="Owners on the left, dependents on the right"
        tabIndex={0}
      >
        <div style={{ width, height }}>
          <svg width={width} height={height} aria-hidden>
            {layout.ties.map(({ id, path, label, edges: all }) => {
              const { verdict } = all.find((edge) => edge.verdict) ?? {};
              return (
                <g key={id} className={verdict ? VERDICT_LABELS[verdict][1] : 'grey plain'}>
                  <title>{all.map((edge) => printable(`${linkWords(edge)}: ${edge.message ?? ''}`)).join('\n')}</title>
                  <path d={path} />
                  <text x={label.x} y={label.y - 7}>
                    {verdict ?? (all.length > 0 && 'ownerReference')}
                  </text>
                </g>
              );
            })}
          </svg>
          {layout.nodes.map(({ node, x, y }) => (
            <Box key={node.id} node={node} x={x} y={y} isRoot={node.id === tree.root} at={at} />
          ))}
          {layout.omissions.map(({ id, omission: { node, direction, count }, x, y }) => {
            const object = objectOf(node);
            return (
              <a
                key={id}
                className="node more"
                href={object && relativesLink(object, node === tree.root, direction, at)}
                style={{ left: x, top: y, width: BOX.width }}
              >
                {counted(count, `more ${direction === 'up' ? 'owner' : 'dependent'}`)}
              </a>
            );
          })}
        </div>
      </div>
      {tree.outside ? <p className="foot muted">Not shown: {outsideInWords(tree.outside)}.</p> : null}
      {edges.length > 0 ? (
        <AsList tree={tree} />
      ) : (
        <p className="foot muted">
          No owner or dependent is on record for this time.
          {tree.prunedBefore && ` Links that ended before ${utc(tree.prunedBefore)} were pruned.`}
          {tree.unlinkedPrunedBefore && ` ${unlinkedPruned(tree.unlinkedPrunedBefore)}`}
        </p>
      )}
    </>
  );
}
