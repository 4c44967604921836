import { type FoundObject, commandLine, toSecond } from '#contracts';
import { bareKind } from '#ownership';
import { placeOf } from '../../output/cells.js';
import type { View } from '../../output/lists.js';

const none = 'No recorded object matches. Gleaner records the kinds that its policies name; see `gleaner status`.';

export const RESULTS: View<FoundObject> = {
  none,
  columns: [
    { title: 'CLUSTER', cell: ({ object }) => object.cluster },
    { title: 'KIND', cell: ({ object }) => object.kind },
    { title: 'NAME', cell: ({ object }) => placeOf(object) },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'CREATED AT', cell: ({ createdAt }) => createdAt },
    { title: 'GONE AT', cell: ({ goneAt }) => goneAt },
    { title: 'UID', cell: ({ object }) => object.uid },
  ],
};

/** The default table, made to fit a terminal. */
export const BRIEF_RESULTS: View<FoundObject> = {
  none,
  columns: [
    { title: 'CLUSTER', cell: ({ object }) => object.cluster },
    { title: 'KIND', cell: ({ object }) => bareKind(object.kind) },
    { title: 'NAME', cell: ({ object }) => placeOf(object) },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'GONE AT', cell: ({ goneAt }) => goneAt && toSecond(goneAt), sparse: true },
  ],
};

/** The command that tells an object's story. */
export function nextStep({ object }: FoundObject): string {
  const { cluster, kind, namespace, name } = object;
  const flags = [...(namespace ? ['-n', namespace] : []), '--cluster', cluster];
  return `For the story of the first: ${commandLine(['gleaner', 'why', `${kind}/${name}`, ...flags])}`;
}
