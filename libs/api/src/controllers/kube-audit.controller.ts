import { Controller, Res } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { type Input, type KubeAuditReport, LARGEST_KUBE_AUDIT_BYTES, ROUTES, UserError } from '#contracts';
import { Database, reportKubeAudit } from '#store';
import { Route, patternOf } from '../route.decorator.js';

/** Nest has no setting for one route's limit. A provider is made before any route is added. */
export const KUBE_AUDIT_LIMIT = {
  provide: Symbol('the largest batch of audit events'),
  inject: [HttpAdapterHost],
  useFactory(http: HttpAdapterHost): number {
    http.httpAdapter.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (route.url === patternOf(ROUTES.reportKubeAudit)) route.bodyLimit = LARGEST_KUBE_AUDIT_BYTES;
    });
    return LARGEST_KUBE_AUDIT_BYTES;
  },
};

/** Takes an API server's audit events, from its webhook or from `kube-audit import`. */
@Controller()
export class KubeAuditController {
  constructor(private readonly database: Database) {}

  @Route
  async reportKubeAudit(
    { id, items }: Input<'reportKubeAudit'>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<KubeAuditReport> {
    try {
      return await this.database.transaction((sql) => reportKubeAudit(sql, id, items));
    } catch (error) {
      // The API server drops a batch after a 503, unless the reply says when to try again.
      if (!(error instanceof UserError)) void reply.header('retry-after', '5');
      throw error;
    }
  }
}
