import { setImmediate } from 'node:timers/promises';
import { Body, Controller, Get, HttpCode, Post, Query } from '@nestjs/common';
import pLimit from 'p-limit';
import {
  API_PREFIX,
  LARGEST_PAGE,
  type LogPage,
  type LoggedEvent,
  type ReplayRequest,
  type Replayed,
  UsageError,
  UserError,
  type VerifyPage,
  logQuery,
  replayRequest,
  valid,
  verifyQuery,
} from '#contracts';
import { replay } from '#ownership';
import { compilePolicy } from '#policy';
import { Database, readLog, verifyLog } from '#store';

/** A replay holds its events in memory, which the planner has other uses for. */
const MOST_EVENTS_REPLAYED = 100_000;

@Controller(API_PREFIX)
export class ReplayController {
  private readonly inTurn = pLimit(1);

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
  replay(@Body() body: unknown): Promise<Replayed> {
    const request = valid(replayRequest, body ?? {});
    return this.inTurn(() => this.run(request));
  }

  private async run({ policies: documents, since, until }: ReplayRequest): Promise<Replayed> {
    const policies = documents?.map((document) => compilePolicy({ document, implied: false }));
    if (policies && new Set(policies.map(({ name }) => name)).size < policies.length)
      throw new UsageError('policies: two have the same name; rename one');
    const events: LoggedEvent[] = [];
    for (let cursor: string | undefined; ;) {
      const { items, next, ...range } = await readLog(this.database, { since, until, cursor, limit: LARGEST_PAGE });
      if (events.push(...items) > MOST_EVENTS_REPLAYED)
        throw new UserError(
          `the server replays at most ${MOST_EVENTS_REPLAYED} events; give a later \`since\`, or use \`gleaner replay\`, which computes on your machine`,
        );
      if ((cursor = next) === undefined)
        return replay(events, { range, policies, compile: compilePolicy, breathe: () => setImmediate() });
    }
  }
}
