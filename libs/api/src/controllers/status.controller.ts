import { Controller } from '@nestjs/common';
import type { Reply, Status, StatusQuery } from '#contracts';
import { Database, readStatus } from '#store';
import { openApi } from '../openapi.js';
import { Route } from '../route.decorator.js';

@Controller()
export class StatusController {
  constructor(private readonly database: Database) {}

  @Route
  async getStatus(query: StatusQuery): Promise<Status> {
    const status = await this.database.snapshot((sql) => readStatus(sql, query));
    return { ...status, diskFull: await this.database.health.readDiskFull() };
  }

  @Route
  getOpenApi(): Reply<'getOpenApi'> {
    return openApi();
  }
}
