import { Get, HttpCode, Post, createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import {
  API_PREFIX,
  type Answering,
  type Input,
  ROUTES,
  type Reply,
  type RouteDeclaration,
  type RouteName,
  text,
  valid,
} from '#contracts';

type Request = FastifyRequest<{ Params: { id?: string } }>;

/** Turns a request into the route's `Input`, or throws a `UsageError` that names the wrong parameter. */
export function inputOf({ method, input, bodyOptional }: RouteDeclaration, request: FastifyRequest): object {
  const { params, query, body } = request as Request;
  const given = method === 'GET' ? query : bodyOptional ? (body ?? {}) : body;
  return {
    ...(params.id !== undefined && { id: valid(text, params.id, () => 'id') }),
    ...(input && valid(input, given)),
  };
}

const WholeRequest = createParamDecorator((_: unknown, context) => context.switchToHttp().getRequest<Request>());

/** The route's path as the router writes it. */
export const patternOf = ({ path }: RouteDeclaration): string => `${API_PREFIX}/${path.replace('{id}', ':id')}`;

type Result<Name extends RouteName> = Name extends Answering ? Reply<Name> : NodeJS.ReadableStream;
type Handler<Name extends RouteName> = (input: Input<Name>, ...rest: never[]) => Result<Name> | Promise<Result<Name>>;

/**
 * Serves the route in `ROUTES` that has the method's name. The method's first parameter is the validated input.
 * It does not compile unless that parameter and the result fit the route's schemas. gate.ts checks the role.
 */
export function Route<Name extends RouteName>(controller: object, name: Name, method: { value?: Handler<Name> }): void {
  const route: RouteDeclaration = ROUTES[name];
  WholeRequest(undefined, { transform: (request: Request) => inputOf(route, request) })(controller, name, 0);
  HttpCode(route.status ?? 200)(controller, name, method);
  (route.method === 'GET' ? Get : Post)(patternOf(route))(controller, name, method);
}
