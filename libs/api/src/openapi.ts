import { z } from 'zod';
import * as shapes from '#contracts';

type Schema = Record<string, unknown>;

const refTo = (name: string): string => `#/components/schemas/${name}`;
const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
const asJson = (schema: object): object => ({ 'application/json': { schema } });

/** What several routes mean by a parameter. A schema's own description comes first. */
const MEANINGS: Readonly<Record<string, string>> = {
  kind: 'Kind, Kind.group, a plural or a short name',
  owner: 'A name, KIND/NAME or a UID',
  uid: 'Picks one incarnation of the name',
  since: 'ISO 8601 with a zone, or a duration ago, such as 1h30m',
  until: 'As `since`',
  at: 'ISO 8601 with a zone, or a duration ago, such as 1h30m',
  all: 'Include what is Owned',
  anchor: 'An earlier head that must still be in the chain',
  limit: 'The most items on this page',
  cursor: 'The `next` of the page before; keep the other parameters as they were',
};

/** The parts of several replies. Each is described once, under its own name. */
const SHARED = [
  shapes.objectRef,
  shapes.ownerRef,
  shapes.finding,
  shapes.plan,
  shapes.auditRecord,
  shapes.blindSpell,
  shapes.snapshot,
  shapes.loggedEvent,
  shapes.evidence,
];

const FAILURES = {
  400: 'A parameter is wrong or ambiguous',
  401: 'The token is missing or wrong',
  403: "The caller's role is less than the operation's `x-role`",
  409: 'It cannot be done or answered, as for a pruned time',
  413: 'The body is too large',
  503: 'The database does not answer, or the API server that reviews the token',
};

const BUSY = {
  description: 'Too many requests of this kind are under way. Nothing was done',
  headers: { 'Retry-After': { description: 'The seconds to wait', schema: { type: 'integer' } } },
};

/** Removes the noise that zod adds: its own ids, the bounds of every integer, and patterns that a format states already. */
function tidied<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), function (this: Schema, key, each: unknown) {
    const unbounded = typeof each === 'number' && Math.abs(each) === Number.MAX_SAFE_INTEGER;
    const said = key === 'pattern' && typeof each === 'string' && ('format' in this || each.includes('\\0'));
    return unbounded || said || key === '$id' || key === '$schema' ? undefined : each;
  }) as Value;
}

function parametersOf({ method, path, input }: shapes.RouteDeclaration): object[] | undefined {
  const parameters = [
    ...(path.includes('{id}') ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }] : []),
    ...(method === 'GET' && input ? queryOf(input) : []),
  ];
  return parameters.length > 0 ? parameters : undefined;
}

function queryOf(input: z.ZodObject): object[] {
  // The output side, since a query's text is turned into numbers and booleans.
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'output' });
  return Object.entries(properties).map(([name, property]) => {
    const { description = MEANINGS[name], ...schema } = property as Schema;
    return {
      name,
      in: 'query',
      description,
      required: (required.includes(name) && !('default' in schema)) || undefined,
      schema,
    };
  });
}

/** The API's description, made from the schemas by which it checks requests. */
export function openApi(): shapes.Reply<'getOpenApi'> {
  const registry = z.registry<{ id: string }>();
  const named = (schema: z.ZodType, otherwise: string): object => {
    if (!registry.has(schema)) registry.add(schema, { id: capitalized(otherwise) });
    return { $ref: refTo(registry.get(schema)?.id ?? '') };
  };
  // A schema that #contracts exports gets its export name, and any other the name of its route.
  const exported = new Map(Object.entries(shapes).map(([name, value]) => [value as unknown, name]));
  for (const shared of SHARED) named(shared, exported.get(shared) ?? '');
  const failure = asJson(named(z.object({ error: z.string().describe('The cause and the fix') }), 'failure'));

  const paths: Record<string, object> = {};
  for (const [operationId, route] of Object.entries<shapes.RouteDeclaration>(shapes.ROUTES)) {
    const { method, path, summary, role, input, reply, files = [], status = 200 } = route;
    const content = (schema: z.ZodType, side: string): object =>
      asJson(named(schema, exported.get(schema) ?? operationId + side));
    const operation = {
      operationId,
      summary,
      description: `Needs the role ${role}.`,
      'x-role': role,
      parameters: parametersOf(route),
      requestBody: method === 'POST' && input ? { required: true, content: content(input, 'Request') } : undefined,
      responses: {
        [status]: {
          description: summary,
          content: reply
            ? content(reply, 'Reply')
            : Object.fromEntries(files.map((type) => [type, { schema: { type: 'string' } }])),
        },
        ...Object.fromEntries(Object.keys(FAILURES).map((code) => [code, { $ref: `#/components/responses/${code}` }])),
        ...(operationId in shapes.LIMITED_ROUTES && { 429: { $ref: '#/components/responses/429' } }),
      },
    };
    paths[`/${path}`] = { ...paths[`/${path}`], [method.toLowerCase()]: operation };
  }
  return tidied({
    openapi: '3.1.0',
    info: {
      title: 'Gleaner',
      version: '1',
      description: 'Later versions add fields and values: ignore those that you do not know.',
    },
    servers: [{ url: shapes.API_PREFIX }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        ...Object.fromEntries(
          Object.entries(FAILURES).map(([code, description]) => [code, { description, content: failure }]),
        ),
        429: { ...BUSY, content: failure },
      },
      // The input side, on which a reply may gain fields.
      schemas: z.toJSONSchema(registry, { io: 'input', uri: refTo }).schemas,
    },
  });
}
