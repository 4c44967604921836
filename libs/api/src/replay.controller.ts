import { Body, Controller, Get, HttpCode, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  API_PREFIX,
  type LogPage,
  type Replayed,
  UsageError,
  type VerifyPage,
  logQuery,
  replayRequest,
  valid,
  verifyQuery,
} from '#contracts';
import { compilePolicy } from '#policy';
import { Database, readLog, verifyLog } from '#store';
import { compute } from './computing.js';
import { replayLog } from './replay-log.js';

@Controller(API_PREFIX)
export class ReplayController {
  constructor(private readonly database: Database) {}

  @Get('events')
  events(@Query() query: unknown): Promise<LogPage> {
    return readLog(this.database, valid(logQuery, query));
  }

  @Get('replay/verify')
  verify(@Query() query: unknown): Promise<VerifyPage> {
    return verifyLog(this.database, valid(verifyQuery, query));
  }

  @Post('replay')
  @HttpCode(200)
  replay(@Body() body: unknown, @Res({ passthrough: true }) reply: FastifyReply): Promise<Replayed> {
    const { policies: documents, ...range } = valid(replayRequest, body ?? {});
    return compute(reply, (breathe) => {
      const policies = documents?.map((document) => compilePolicy({ document, implied: false }));
      if (policies && new Set(policies.map(({ name }) => name)).size < policies.length)
        throw new UsageError('policies: two have the same name; rename one');
      return replayLog(this.database, range, policies, breathe);
    });
  }
}
