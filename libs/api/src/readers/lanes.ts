import { ROUTES, type RouteName } from '#contracts';
import type { Lane } from '#store';

/** What a viewer may ask for changes nothing. */
export function laneOf(route: RouteName | undefined): Lane {
  if (route === 'pause') return 'Pause';
  return route === undefined || ROUTES[route].role === 'viewer' ? 'Reader' : 'Pipeline';
}
