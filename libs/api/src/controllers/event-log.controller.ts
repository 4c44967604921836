import { Controller } from '@nestjs/common';
import {
  type LogPage,
  type LogQuery,
  type ReplayRequest,
  type Replayed,
  UsageError,
  type VerifyPage,
  type VerifyQuery,
} from '#contracts';
import { withOwnEffect } from '#forensics';
import { compilePolicy } from '#policy';
import { Database, readLog, verifyLog } from '#store';
import { replayLog } from '../replay-log.js';
import { Route } from '../route.decorator.js';

@Controller()
export class EventLogController {
  constructor(private readonly database: Database) {}

  @Route
  listEvents(query: LogQuery): Promise<LogPage> {
    return readLog(this.database, query);
  }

  @Route
  verifyLog(query: VerifyQuery): Promise<VerifyPage> {
    return verifyLog(this.database, query);
  }

  @Route
  async replay(request: ReplayRequest): Promise<Replayed> {
    const policies = request.policies?.map((document) => compilePolicy({ document, implied: false }));
    const names = policies?.map(({ name }) => name);
    if (names && new Set(names).size < names.length)
      throw new UsageError('policies: two have the same name; rename one');
    const replayed = await replayLog(this.database, request, (replay) => replay({ policies }));
    return names ? withOwnEffect(replayed, names) : replayed;
  }
}
