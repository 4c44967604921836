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
    const { health } = this.database;
    return { ...status, diskFull: await health.readDiskFull(), databaseNearLimit: health.volume?.warning };
  }

  @Route
  getOpenApi(): Reply<'getOpenApi'> {
    return openApi();
  }
}
