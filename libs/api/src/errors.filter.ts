import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ScopeError, UsageError, UserError, messageOf } from '#contracts';
import { Log, isNoSpace } from '#runtime';

function statusOf(error: unknown): number | undefined {
  if (error instanceof UsageError) return 400;
  if (error instanceof ScopeError) return 403;
  if (error instanceof UserError) return 409;
  if (error instanceof HttpException) return error.getStatus();
  const { statusCode } = (error ?? {}) as { statusCode?: unknown };
  return typeof statusCode === 'number' && statusCode < 500 ? statusCode : undefined;
}

function explain(error: unknown, status: number | undefined, request: FastifyRequest): string {
  if (isNoSpace(error)) return messageOf(error);
  if (status === undefined) return 'the server cannot answer now, and its log says why; try again';
  if (status !== 413) return messageOf(error);
  return `the request's body is over ${request.routeOptions.bodyLimit} bytes; send less at a time`;
}

/** Every failure is `{"error": "cause; fix"}`. */
@Catch()
export class ErrorsFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const status = statusOf(error);
    if (status === undefined) this.log.error({ error: messageOf(error) }, 'a request failed');
    const message = explain(error, status, host.switchToHttp().getRequest<FastifyRequest>());
    void host
      .switchToHttp()
      .getResponse<FastifyReply>()
      .status(status ?? 503)
      .send({ error: message });
  }
}
