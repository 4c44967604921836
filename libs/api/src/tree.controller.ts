import { Controller, Get, Query } from '@nestjs/common';
import { API_PREFIX, type Tree, treeQuery, valid } from '#contracts';
import { Database, readTree } from '#store';

@Controller(API_PREFIX)
export class TreeController {
  constructor(private readonly database: Database) {}

  @Get('tree')
  async tree(@Query() query: unknown): Promise<Tree> {
    const asked = valid(treeQuery, query);
    return this.database.snapshot((sql) => readTree(sql, asked));
  }
}
