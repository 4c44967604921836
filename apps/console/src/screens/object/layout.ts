import dagre from '@dagrejs/dagre';
import type { Tree, TreeEdge, TreeNode, TreeOmission } from '#contracts';

export const BOX = { width: 288, height: 62 };
const MORE = { width: BOX.width, height: 32 };

interface Point {
  readonly x: number;
  readonly y: number;
}

/** Boxes are placed by their top left corner. */
export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly (Point & { readonly node: TreeNode })[];
  readonly omissions: readonly (Point & { readonly id: string; readonly omission: TreeOmission })[];
  /** Several policies, or a policy and an ownerReference, can tie the same two objects. */
  readonly ties: readonly {
    readonly id: string;
    readonly path: string;
    readonly label: Point;
    readonly edges: TreeEdge[];
  }[];
}

/** Owners to the left of their dependents. */
export function layOut({ nodes, edges, omitted }: Pick<Tree, 'nodes' | 'edges' | 'omitted'>): Layout {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: 12, ranksep: 190, edgesep: 4, marginx: 20, marginy: 20 });
  // In a fixed order, so that the boxes stay where they are as time moves. The layout puts the last on top.
  const orderOf = ({ object: { cluster, kind, namespace, name }, id }: TreeNode): string =>
    [cluster, kind, namespace, name, id].join(' ');
  const sorted = nodes.toSorted((a, b) => orderOf(b).localeCompare(orderOf(a)));
  const place = new Map(sorted.map(({ id }, i) => [id, i]));
  for (const { id } of sorted) graph.setNode(id, { ...BOX });

  const pairs = new Map<string, { from: string; to: string; edges: TreeEdge[] }>();
  const tie = (from: string, to: string, ...more: TreeEdge[]): void => {
    const id = JSON.stringify([from, to]);
    pairs.set(id, { from, to, edges: [...(pairs.get(id)?.edges ?? []), ...more] });
    graph.setEdge(from, to, {});
  };
  const rankOf = ({ owner, dependent }: TreeEdge): number =>
    (place.get(owner) ?? 0) * nodes.length + (place.get(dependent) ?? 0);
  for (const edge of edges.toSorted((a, b) => rankOf(a) - rankOf(b))) tie(edge.owner, edge.dependent, edge);
  const omissions = omitted.map((omission) => ({ id: `${omission.direction} ${omission.node}`, omission }));
  for (const { id, omission } of omissions) {
    graph.setNode(id, { ...MORE });
    if (omission.direction === 'up') tie(id, omission.node);
    else tie(omission.node, id);
  }
  dagre.layout(graph);

  const boxOf = (id: string): Point & typeof BOX => graph.node(id) as Point & typeof BOX;
  const cornerOf = (id: string): Point => ({
    x: boxOf(id).x - boxOf(id).width / 2,
    y: boxOf(id).y - boxOf(id).height / 2,
  });
  const ties = [...pairs].map(([id, { from, to, edges }]) => {
    const [start, end] = [boxOf(from), boxOf(to)];
    const [x1, x2] = [start.x + start.width / 2, end.x - end.width / 2];
    // The curve is done early, so that the label has a level stretch before the dependent.
    const level = Math.max(x1 + 20, x2 - 100);
    const bend = (x1 + level) / 2;
    const path = `M${x1} ${start.y}C${bend} ${start.y} ${bend} ${end.y} ${level} ${end.y}H${x2}`;
    // Where several owners meet at one dependent, their labels would cover each other there.
    const shared = (graph.inEdges(to)?.length ?? 0) > 1;
    return { id, path, edges, label: shared ? { x: x1 + 55, y: start.y } : { x: x2 - 55, y: end.y } };
  });
  const { width = 0, height = 0 } = graph.graph() as Partial<typeof BOX>;
  return {
    width,
    height,
    nodes: sorted.toReversed().map((node) => ({ node, ...cornerOf(node.id) })),
    omissions: omissions.map((each) => ({ ...each, ...cornerOf(each.id) })),
    ties,
  };
}
