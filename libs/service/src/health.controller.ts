import { Controller, Get, type OnModuleDestroy, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Metrics, Readiness } from '#runtime';
import { ProcessMetrics } from './process-metrics.js';

@Controller()
export class HealthController implements OnModuleDestroy {
  private readonly process: ProcessMetrics;

  constructor(
    private readonly readiness: Readiness,
    private readonly metrics: Metrics,
  ) {
    this.process = new ProcessMetrics(metrics, readiness);
  }

  onModuleDestroy(): void {
    this.process.stop();
  }

  @Get('healthz')
  health(): string {
    return 'ok\n';
  }

  @Get('readyz')
  ready(@Res({ passthrough: true }) reply: FastifyReply): string {
    const waiting = this.readiness.waitingFor();
    void reply.status(waiting.length === 0 ? 200 : 503);
    return `${waiting.join('\n') || 'ok'}\n`;
  }

  @Get('metrics')
  scrape(@Res({ passthrough: true }) reply: FastifyReply): Promise<string> {
    void reply.type(this.metrics.registry.contentType);
    return this.metrics.scrape();
  }
}
