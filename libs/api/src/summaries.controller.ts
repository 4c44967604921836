import { Controller, Get, Param, Query } from '@nestjs/common';
import {
  API_PREFIX,
  type FindingCounts,
  type FindingGroups,
  type KnockOn,
  type PlanDetail,
  type PlanItems,
  type PlanSummaries,
  findingFilter,
  noParameters,
  planFilter,
  planItemQuery,
  text,
  valid,
} from '#contracts';
import {
  Database,
  countFindings,
  groupFindings,
  listPlanItems,
  readKnockOn,
  readPlanDetail,
  summarizePlans,
} from '#store';

const planId = (id: string): string => valid(text, id, () => 'id');

/** Findings and plans in answers whose size does not grow with the fleet. */
@Controller(API_PREFIX)
export class SummariesController {
  constructor(private readonly database: Database) {}

  @Get('findings/counts')
  counts(@Query() query: unknown): Promise<FindingCounts> {
    valid(noParameters, query);
    return this.database.snapshot(countFindings);
  }

  @Get('findings/groups')
  groups(@Query() query: unknown): Promise<FindingGroups> {
    return this.database.snapshot((sql) => groupFindings(sql, valid(findingFilter, query)));
  }

  @Get('plans/summaries')
  plans(@Query() query: unknown): Promise<PlanSummaries> {
    return this.database.snapshot((sql) => summarizePlans(sql, valid(planFilter, query)));
  }

  @Get('plans/:id')
  plan(@Param('id') id: string): Promise<PlanDetail> {
    return this.database.snapshot((sql) => readPlanDetail(sql, planId(id)));
  }

  @Get('plans/:id/knock-on')
  knockOn(@Param('id') id: string): Promise<KnockOn> {
    return this.database.snapshot((sql) => readKnockOn(sql, planId(id)));
  }

  @Get('plans/:id/items')
  items(@Param('id') id: string, @Query() query: unknown): Promise<PlanItems> {
    return this.database.read((sql) => listPlanItems(sql, planId(id), valid(planItemQuery, query)));
  }
}
