import { unescape } from 'node:querystring';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ROUTES, type Role, type RouteName, type Scope, type Whoami, scopeOfRole } from '#contracts';
import { laneOf } from '../readers/lanes.js';
import { patternOf } from '../route.decorator.js';
import { scopeRefusal } from '../scopes/rules.js';
import type { Access } from './access.js';
import type { Identity } from './identity.js';

const NAME_OF = new Map(
  Object.entries(ROUTES).map(([name, route]) => [`${route.method} ${patternOf(route)}`, name as RouteName]),
);

export interface Admitted {
  readonly caller: Whoami;
  readonly route?: RouteName;
  /** Where the caller has the route's role, if not everywhere. */
  readonly scope?: Scope;
}

const admitted = new WeakMap<FastifyRequest, Admitted>();

/** Undefined for a path that needs no token. */
export const admissionOf = (request: FastifyRequest): Admitted | undefined => admitted.get(request);

/** A handler's parameter: who made the request. */
export const Caller = createParamDecorator((_: unknown, context): Whoami => {
  const admission = admissionOf(context.switchToHttp().getRequest<FastifyRequest>());
  if (!admission) throw new Error('a request reached its handler without a token check');
  return admission.caller;
});

const routeOf = ({ method, routeOptions }: FastifyRequest): RouteName | undefined =>
  NAME_OF.get(`${method === 'HEAD' ? 'GET' : method} ${routeOptions.url}`);

/** Also true when the path is percent-encoded, in capitals, or part of an absolute URL from a proxy. */
const isUnderApi = (url: string): boolean => /^(https?:\/\/[^/]*)?\/+api/i.test(unescape(url));

function lacking({ actor, role }: Identity, needed: Role): string {
  const held = role === undefined ? 'no role' : `the role ${role}`;
  return `this needs the role ${needed}, and ${actor} has ${held}; ask an administrator for it`;
}

/** Refuses a request under /api whose token lacks the route's role. Requests for other paths need no token. */
export async function admit(access: Access, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  const pattern = request.routeOptions.url;
  const routed = pattern !== undefined && isUnderApi(pattern);
  if (!routed && !isUnderApi(request.url)) return undefined;
  void reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
  const refuse = (status: number, error: string): FastifyReply => reply.status(status).send({ error });

  const route = routeOf(request);
  let identity: Identity | undefined;
  try {
    identity = await access.identify(request.headers.authorization, laneOf(route));
  } catch {
    // Not a 401, on which a client would throw a good token away. The authority has logged the cause.
    void reply.header('retry-after', '1');
    return refuse(503, access.whyUnchecked(request.headers.authorization));
  }
  if (!identity) {
    void reply.header('www-authenticate', 'Bearer');
    return refuse(401, access.whyRefused(request.headers.authorization));
  }
  if (routed && route === undefined) return refuse(403, 'no role may use this route; report it as a bug');
  // Even to learn that a route does not exist takes a role.
  const needed = route === undefined ? 'viewer' : ROUTES[route].role;
  const { actor, role, grants } = identity;
  const scope = scopeOfRole(identity, needed);
  if (role === undefined || scope?.length === 0) return refuse(403, lacking(identity, needed));
  const tooNarrow = route && scope && scopeRefusal(route, scope, (request.params as { id?: string }).id);
  if (tooNarrow) return refuse(403, tooNarrow);
  admitted.set(request, { caller: { actor, role, grants }, route, scope });
  return undefined;
}
