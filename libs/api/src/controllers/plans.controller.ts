import { Controller } from '@nestjs/common';
import pLimit from 'p-limit';
import type {
  KnockOn,
  Page,
  Plan,
  PlanDetail,
  PlanFilter,
  PlanItemQuery,
  PlanItems,
  PlanSummaries,
  WithId,
} from '#contracts';
import { Database, listPlanItems, listPlans, readKnockOn, readPlanDetail, summarizePlans } from '#store';
import { Route } from '../route.decorator.js';

/** Such a page may take long and be large. People need it to decide, so further requests wait and are not refused. */
const withObjects = pLimit(4);

@Controller()
export class PlansController {
  constructor(private readonly database: Database) {}

  @Route
  listPlans(filter: PlanFilter): Promise<Page<Plan>> {
    return withObjects(() => this.database.longRead((sql) => listPlans(sql, filter)));
  }

  @Route
  summarizePlans(filter: PlanFilter): Promise<PlanSummaries> {
    return this.database.snapshot((sql) => summarizePlans(sql, filter));
  }

  @Route
  getPlan({ id }: WithId): Promise<PlanDetail> {
    return this.database.snapshot((sql) => readPlanDetail(sql, id));
  }

  @Route
  getKnockOn({ id }: WithId): Promise<KnockOn> {
    return this.database.longRead((sql) => readKnockOn(sql, id));
  }

  @Route
  listPlanItems({ id, ...page }: WithId & PlanItemQuery): Promise<PlanItems> {
    return this.database.read((sql) => listPlanItems(sql, id, page));
  }
}
