import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { APP_FILTER, APP_INTERCEPTOR, HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { RuntimeModule } from '#service';
import { Access } from './access/access.js';
import { admit } from './access/gate.js';
import { AuditController } from './controllers/audit.controller.js';
import { DecisionsController } from './controllers/decisions.controller.js';
import { EventLogController } from './controllers/event-log.controller.js';
import { FindingsController } from './controllers/findings.controller.js';
import { ForensicsController } from './controllers/forensics.controller.js';
import { IdentityController } from './controllers/identity.controller.js';
import { KUBE_AUDIT_LIMIT, KubeAuditController } from './controllers/kube-audit.controller.js';
import { PlansController } from './controllers/plans.controller.js';
import { PoliciesController } from './controllers/policies.controller.js';
import { StatusController } from './controllers/status.controller.js';
import { UnsticksController } from './controllers/unsticks.controller.js';
import { ErrorsFilter } from './errors.filter.js';
import { SignInModule } from './oidc/sign-in.module.js';
import { watchClients } from './readers/clients.js';
import { Slots } from './readers/slots.js';
import { ScopesModule } from './scopes/scopes.module.js';

@Module({
  imports: [RuntimeModule, ScopesModule],
  controllers: [
    AuditController,
    DecisionsController,
    EventLogController,
    FindingsController,
    ForensicsController,
    IdentityController,
    KubeAuditController,
    PlansController,
    PoliciesController,
    StatusController,
    UnsticksController,
  ],
  providers: [
    { provide: APP_FILTER, useClass: ErrorsFilter },
    { provide: APP_INTERCEPTOR, useClass: Slots },
    KUBE_AUDIT_LIMIT,
  ],
})
export class ApiModule implements OnModuleInit {
  static forRoot(access: Access): DynamicModule {
    return {
      module: ApiModule,
      imports: [SignInModule.forRoot(access)],
      providers: [{ provide: Access, useValue: access }],
    };
  }

  constructor(
    private readonly http: HttpAdapterHost,
    private readonly access: Access,
  ) {}

  /** A hook rather than a guard, so that no body is read and no route is revealed without a token. */
  onModuleInit(): void {
    const server = this.http.httpAdapter.getInstance<FastifyInstance>();
    watchClients(server);
    server.addHook('onRequest', (request, reply) => admit(this.access, request, reply));
  }
}
