import { Controller, Get, Query } from '@nestjs/common';
import { API_PREFIX, type History, historyQuery, valid } from '#contracts';
import { Database, readHistory } from '#store';

@Controller(API_PREFIX)
export class HistoryController {
  constructor(private readonly database: Database) {}

  @Get('history')
  async history(@Query() query: unknown): Promise<History> {
    const asked = valid(historyQuery, query);
    return this.database.snapshot((sql) => readHistory(sql, asked));
  }
}
