// Finds the receivers of each notification. It reads a plan's namespaces only if some receiver chooses by them.
import { type PendingNotification, groupBy } from '#contracts';
import { type PlanPlace, type Sql, readNamespaceLabels, readPlanPlaces } from '#store';
import type { Channel } from '../channel.js';
import { type Audience, type Labels, hearsOfNamespace, hearsOfPolicy, isForNamespaces } from './audience.js';

/** One notification, for one receiver. */
export interface Addressed extends PendingNotification {
  readonly receiver: string;
  /** Those of the plan's namespaces that the receiver may hear of. Absent if it may hear of everything. */
  readonly namespaces?: readonly string[];
}

export interface Routes {
  readonly addressed: Addressed[];
  /** The keys of those that may have more receivers, once their cluster's Namespaces have been listed. */
  readonly undecided: Set<string>;
}

interface LabelledPlace extends PlanPlace {
  /** Of the Namespace of its oldest object and of its newest, since another team may have taken over the name. */
  readonly labels: readonly (Labels | undefined)[];
  readonly unlisted: boolean;
}

async function readPlaces(sql: Sql, plans: readonly string[]): Promise<Map<string, LabelledPlace[]>> {
  const places = await readPlanPlaces(sql, plans);
  const found = await readNamespaceLabels(
    sql,
    places.flatMap(({ cluster, namespace, oldest, newest }) =>
      [oldest, newest].map((createdAt) => ({ cluster, namespace, createdAt })),
    ),
  );
  const labelled = places.map((place, i): LabelledPlace => {
    const both = found.slice(2 * i, 2 * i + 2);
    const unlisted = place.namespace !== '' && both.some(({ labels, listed }) => !labels && !listed);
    return { ...place, labels: both.map(({ labels }) => labels), unlisted };
  });
  return groupBy(labelled, ({ plan }) => plan);
}

/** A team is not told of a failure or a put-back that happened only to others' objects. */
function addressedTo(team: Audience, pending: PendingNotification, places: readonly LabelledPlace[]): Addressed[] {
  const own = places.filter(({ namespace, labels }) => labels.every((each) => hearsOfNamespace(team, namespace, each)));
  const concerns = ({ failing, putBack }: PlanPlace): boolean =>
    pending.occasion === 'plan.failing' ? failing : pending.occasion !== 'plan.put-back' || putBack;
  return own.some(concerns) ? [{ ...pending, receiver: team.name, namespaces: own.map((each) => each.namespace) }] : [];
}

export async function route(sql: Sql, channel: Channel, due: readonly PendingNotification[]): Promise<Routes> {
  const candidates = due.map((pending) => ({
    pending,
    audiences: channel.audiencesIn(pending.cluster).filter((each) => hearsOfPolicy(each, pending.policy)),
  }));
  const forTeams = candidates.filter(({ audiences }) => audiences.some(isForNamespaces));
  const placesOf = await readPlaces(sql, [...new Set(forTeams.map(({ pending }) => pending.subject))]);
  const routes: Routes = { addressed: [], undecided: new Set() };
  for (const { pending, audiences } of candidates) {
    const places = placesOf.get(pending.subject) ?? [];
    const unlisted = places.some((place) => place.unlisted);
    for (const audience of audiences)
      if (!isForNamespaces(audience)) routes.addressed.push({ ...pending, receiver: audience.name });
      else if (audience.namespaceSelector && unlisted) routes.undecided.add(pending.key);
      else routes.addressed.push(...addressedTo(audience, pending, places));
  }
  return routes;
}
