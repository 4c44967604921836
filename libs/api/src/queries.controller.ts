import { Controller, Get, Query } from '@nestjs/common';
import {
  API_PREFIX,
  type AuditCounts,
  type AuditPage,
  type ChainCheck,
  type Finding,
  type Page,
  type Plan,
  type Status,
  auditFilter,
  chainQuery,
  countQuery,
  findingFilter,
  planFilter,
  valid,
} from '#contracts';
import { Database, countAudit, listAudit, listFindings, listPlans, readStatus, verifyAudit } from '#store';
import { openApi } from './openapi.js';

@Controller(API_PREFIX)
export class QueriesController {
  constructor(private readonly database: Database) {}

  @Get('openapi.json')
  description(): object {
    return openApi();
  }

  @Get('status')
  async status(): Promise<Status> {
    return { ...(await this.database.read(readStatus)), diskFull: await this.database.health.readDiskFull() };
  }

  @Get('findings')
  findings(@Query() query: unknown): Promise<Page<Finding>> {
    return this.database.read((sql) => listFindings(sql, valid(findingFilter, query)));
  }

  @Get('plans')
  plans(@Query() query: unknown): Promise<Page<Plan>> {
    return this.database.snapshot((sql) => listPlans(sql, valid(planFilter, query)));
  }

  @Get('audit')
  audit(@Query() query: unknown): Promise<AuditPage> {
    return this.database.read((sql) => listAudit(sql, valid(auditFilter, query)));
  }

  @Get('audit/counts')
  counts(@Query() query: unknown): Promise<AuditCounts> {
    return this.database.snapshot((sql) => countAudit(sql, valid(countQuery, query)));
  }

  @Get('audit/verify')
  verify(@Query() query: unknown): Promise<ChainCheck> {
    return verifyAudit(this.database, valid(chainQuery, query).anchor);
  }
}
