import { Scope as Lifetime, Inject, Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost, REQUEST } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ROUTES } from '#contracts';
import { Database, DatabaseModule, type Sql, scopedDatabase } from '#store';
import { admissionOf } from '../access/gate.js';
import { departureOf } from '../readers/clients.js';
import { laneOf } from '../readers/lanes.js';
import { inputOf } from '../route.decorator.js';
import { type Call, type Rule, SCOPE_RULES } from './rules.js';

const WHOLE_DATABASE = Symbol('the whole database');

@Module({
  imports: [DatabaseModule],
  providers: [{ provide: WHOLE_DATABASE, useExisting: Database }],
  exports: [WHOLE_DATABASE],
})
class WholeDatabaseModule {}

/** Undefined unless the request's caller is limited. */
function limitsOn(request: FastifyRequest) {
  const { route, scope, caller } = admissionOf(request) ?? {};
  if (!route || !scope || !caller) return undefined;
  // The gate has refused every route that has no such rule.
  const rule = SCOPE_RULES[route] as Rule<object, unknown>;
  return { route: ROUTES[route], scope, rule, callOn: (sql: Sql): Call => ({ sql, scope, actor: caller.actor }) };
}

/** A decision is carried out even if its caller has left. */
function inLaneOf(request: FastifyRequest, database: Database): Database {
  const lane = laneOf(admissionOf(request)?.route);
  return database.inLane(lane, lane === 'Reader' ? departureOf(request) : undefined);
}

async function databaseFor(request: FastifyRequest, whole: Database): Promise<Database> {
  const limits = limitsOn(request);
  if (!limits) return inLaneOf(request, whole);
  const { route, scope, rule, callOn } = limits;
  if (rule.check)
    await inLaneOf(request, scopedDatabase(whole, scope)).read(async (sql) =>
      rule.check?.(inputOf(route, request), callOn(sql)),
    );
  const scoped = scopedDatabase(
    whole,
    scope,
    <Result>(sql: Sql, work: (sql: Sql) => Promise<Result>) =>
      (rule.guard?.(inputOf(route, request), callOn(sql), work) as Promise<Result> | undefined) ?? work(sql),
  );
  return inLaneOf(request, scoped);
}

/** Where scopes are enforced: the only `Database` that a controller can inject is its caller's. */
@Module({
  imports: [WholeDatabaseModule],
  providers: [
    { provide: Database, scope: Lifetime.REQUEST, inject: [REQUEST, WHOLE_DATABASE], useFactory: databaseFor },
  ],
  exports: [Database],
})
export class ScopesModule implements OnModuleInit {
  constructor(
    private readonly http: HttpAdapterHost,
    @Inject(WHOLE_DATABASE) private readonly whole: Database,
  ) {}

  onModuleInit(): void {
    this.http.httpAdapter.getInstance<FastifyInstance>().addHook('preSerialization', async (request, reply, body) => {
      const limits = reply.statusCode < 300 ? limitsOn(request) : undefined;
      if (!limits?.rule.amend) return body;
      const { scope, rule, callOn } = limits;
      return inLaneOf(request, scopedDatabase(this.whole, scope)).read((sql) =>
        Promise.resolve(rule.amend?.(body, callOn(sql))),
      );
    });
  }
}
