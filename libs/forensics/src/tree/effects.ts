import type { Scope, TreeFate, TreeForecast } from '#contracts';
import { type Fact, isInScope, isTerminating, refOf } from '#ownership';
import type { GraphSource, Tie, Vertex } from './graph.js';
import { nodeIdOf } from './overlay.js';

/** A tie to an object that goes, by that one's id. */
export interface Cause {
  readonly owner: string;
  readonly tie: Tie;
}

/** What becomes of one object, as Kubernetes and as the policies see it. */
interface Effect {
  readonly fact: Fact;
  native?: { fate: TreeFate; causes: readonly Cause[] };
  judged?: { fate: TreeFate; causes: readonly Cause[] };
}

/** Going outranks staying. Of two reasons to stay, a policy's says more. */
const fateOf = ({ native, judged }: Effect): TreeFate | undefined =>
  native?.fate.outcome === 'Goes' ? native.fate : (judged ?? native)?.fate;

function vertexOf(effect: Effect): Vertex {
  const { fact } = effect;
  const state = isTerminating(fact.object) ? 'Terminating' : 'Live';
  return { node: { id: nodeIdOf(fact), object: refOf(fact), state, fate: fateOf(effect) } };
}

/** The objects that a deletion affects. */
export class Effects {
  private readonly effects = new Map<string, Effect>();

  /** Replaces what one side had concluded. Without a fate, that side no longer sees the object as affected. */
  set(fact: Fact, side: 'native' | 'judged', fate: TreeFate | undefined, causes: readonly Cause[]): void {
    const id = nodeIdOf(fact);
    const effect = { ...this.effects.get(id), fact, [side]: fate && { fate, causes } };
    if (fateOf(effect)) this.effects.set(id, effect);
    else this.effects.delete(id);
  }

  /** The object's fate, if that is to go. */
  going(id: string): TreeFate | undefined {
    const effect = this.effects.get(id);
    const fate = effect && fateOf(effect);
    return fate?.outcome === 'Goes' ? fate : undefined;
  }

  /** Forgets what is outside the scope, and says how many objects that was. */
  keepWithin(scope: Scope): number {
    const outside = [...this.effects].filter(([, { fact }]) => !isInScope(scope, refOf(fact)));
    for (const [id] of outside) this.effects.delete(id);
    return outside.length;
  }

  totals(): TreeForecast['totals'] {
    const fates = [...this.effects.values()].flatMap((each) => fateOf(each) ?? []).filter(({ by }) => by !== 'Request');
    const count = (test: (fate: TreeFate) => boolean | undefined): number => fates.filter(test).length;
    return {
      goes: count(({ outcome }) => outcome === 'Goes'),
      byGleaner: count(({ by }) => by === 'Gleaner'),
      byCollector: count(({ by }) => by === 'Collector'),
      withContainer: count(({ by }) => by === 'Container'),
      held: count(({ held }) => held),
      reported: count(({ outcome }) => outcome === 'Reported'),
      stays: count(({ outcome }) => outcome === 'Stays'),
    };
  }

  /** The graph below a root. Those that take others along come first, then the rest that go, so a cut hides least. */
  graph(root: Fact): { root: Vertex; source: GraphSource<Vertex> } {
    const below = new Map<string, { vertex: Vertex; ties: Tie[] }[]>();
    for (const effect of this.effects.values()) {
      const [vertex, ties] = [vertexOf(effect), new Map<string, Tie[]>()];
      for (const { owner, tie } of [...(effect.judged?.causes ?? []), ...(effect.native?.causes ?? [])])
        ties.set(owner, [...(ties.get(owner) ?? []), tie]);
      for (const [owner, own] of ties)
        (below.get(owner) ?? below.set(owner, []).get(owner))?.push({ vertex, ties: own });
    }
    const weight = ({ node }: Vertex): number => Number(below.has(node.id)) + Number(node.fate?.outcome === 'Goes');
    const under = ({ node }: Vertex) => {
      const some = (below.get(node.id) ?? []).sort((a, b) => weight(b.vertex) - weight(a.vertex));
      return { total: some.length, some };
    };
    return {
      root: vertexOf(this.effects.get(nodeIdOf(root)) ?? { fact: root }),
      source: { neighbours: (level) => Promise.resolve(level.map(under)) },
    };
  }
}
