import { type CallHandler, type ExecutionContext, HttpException, type NestInterceptor } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Observable, finalize } from 'rxjs';
import { LIMITED_ROUTES, REQUEST_LIMITS, ROUTES, type RequestLimit, type TreeQuery } from '#contracts';
import { admissionOf } from '../access/gate.js';
import { inputOf } from '../route.decorator.js';
import { departureOf } from './clients.js';

function limitOn(request: FastifyRequest): RequestLimit | undefined {
  const route = admissionOf(request)?.route;
  if (route === 'getTree' && !(inputOf(ROUTES.getTree, request) as TreeQuery).ifDeleted) return undefined;
  return route && LIMITED_ROUTES[route];
}

/** Limits costly requests in number. One counts until its work has ended, and its reply is sent or its client gone. */
export class Slots implements NestInterceptor {
  private readonly taken = new Map<RequestLimit, number>();

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const limit = limitOn(request);
    if (!limit) return next.handle();
    const { most, retrySeconds, name } = REQUEST_LIMITS[limit];
    if (this.count(limit, 0) >= most) {
      void context.switchToHttp().getResponse<FastifyReply>().header('retry-after', String(retrySeconds));
      throw new HttpException(
        `Gleaner is busy with ${most} ${name}, the most that it runs at once; try again soon`,
        429,
      );
    }
    this.count(limit, 1);
    const [departure, release] = [departureOf(request), () => this.count(limit, -1)];
    return next
      .handle()
      .pipe(finalize(() => (departure?.aborted === false ? departure.addEventListener('abort', release) : release())));
  }

  private count(limit: RequestLimit, change: number): number {
    const count = (this.taken.get(limit) ?? 0) + change;
    this.taken.set(limit, count);
    return count;
  }
}
