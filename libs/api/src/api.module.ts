import { Module, type OnModuleInit } from '@nestjs/common';
import { APP_FILTER, HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { Access } from './access.js';
import { admit } from './gate.js';
import { WhoamiController } from './whoami.controller.js';
import { DecisionsController } from './decisions.controller.js';
import { ErrorsFilter } from './errors.filter.js';
import { QueriesController } from './queries.controller.js';
import { ReplayController } from './replay.controller.js';
import { WhyController } from './why.controller.js';
import { HistoryController } from './history.controller.js';
import { TreeController } from './tree.controller.js';
import { SummariesController } from './summaries.controller.js';
import { DraftsController } from './drafts.controller.js';
import { ExportController } from './export.controller.js';

/** Needs `Database`, `Access` and `Log` to be provided globally. */
@Module({
  controllers: [
    QueriesController,
    DecisionsController,
    WhyController,
    HistoryController,
    TreeController,
    ReplayController,
    WhoamiController,
    SummariesController,
    ExportController,
    DraftsController,
  ],
  providers: [{ provide: APP_FILTER, useClass: ErrorsFilter }],
})
export class ApiModule implements OnModuleInit {
  constructor(
    private readonly http: HttpAdapterHost,
    private readonly access: Access,
  ) {}

  /** A hook rather than a guard, so that no body is read and no route is revealed without a token. */
  onModuleInit(): void {
    this.http.httpAdapter
      .getInstance<FastifyInstance>()
      .addHook('onRequest', (request, reply) => admit(this.access, request, reply));
  }
}
