import { Body, Controller, Get, HttpCode, Param, Post } from '@nestjs/common';
import type { z } from 'zod';
import {
  API_PREFIX,
  type Decided,
  type KnownCluster,
  type Page,
  type Paused,
  type Restore,
  type Whoami,
  approvalDecision,
  clusterDecision,
  pauseDecision,
  planDecision,
  rebuildRequest,
  restoreRequest,
  resumeDecision,
  text,
  valid,
} from '#contracts';
import {
  Database,
  type Sql,
  acceptCluster,
  approvePlans,
  listClusters,
  pause,
  readRestore,
  rebuild,
  rejectPlans,
  requestRestore,
  resume,
  retireCluster,
} from '#store';
import { Caller } from './gate.js';

/** What people decide. Each is one transaction, with its event and its record in the trail. */
@Controller(API_PREFIX)
export class DecisionsController {
  constructor(private readonly database: Database) {}

  @Post('plans/approve')
  @HttpCode(200)
  approve(@Body() body: unknown, @Caller() by: Whoami): Promise<Decided> {
    return this.decide(approvePlans, approvalDecision, body, by);
  }

  @Post('plans/reject')
  @HttpCode(200)
  reject(@Body() body: unknown, @Caller() by: Whoami): Promise<Decided> {
    return this.decide(rejectPlans, planDecision, body, by);
  }

  @Post('pause')
  @HttpCode(200)
  pause(@Body() body: unknown, @Caller() by: Whoami): Promise<Paused> {
    return this.decide(pause, pauseDecision, body, by);
  }

  @Post('resume')
  @HttpCode(200)
  resume(@Body() body: unknown, @Caller() by: Whoami): Promise<Decided> {
    return this.decide(resume, resumeDecision, body, by);
  }

  @Get('clusters')
  async clusters(): Promise<Page<KnownCluster>> {
    return { items: await this.database.read(listClusters) };
  }

  @Post('clusters/accept')
  @HttpCode(200)
  accept(@Body() body: unknown, @Caller() by: Whoami): Promise<Decided> {
    return this.decide(acceptCluster, clusterDecision, body, by);
  }

  @Post('clusters/retire')
  @HttpCode(200)
  retire(@Body() body: unknown, @Caller() by: Whoami): Promise<Decided> {
    return this.decide(retireCluster, clusterDecision, body, by);
  }

  @Post('rebuild')
  @HttpCode(200)
  rebuild(@Body() body: unknown, @Caller() by: Whoami): Promise<Decided> {
    return this.decide(rebuild, rebuildRequest, body, by);
  }

  @Post('restores')
  @HttpCode(202)
  restore(@Body() body: unknown, @Caller() by: Whoami): Promise<Restore> {
    return this.decide(
      async (sql, request, actor) => readRestore(sql, await requestRestore(sql, request, actor)),
      restoreRequest,
      body,
      by,
    );
  }

  @Get('restores/:id')
  progress(@Param('id') id: string): Promise<Restore> {
    return this.database.read((sql) => readRestore(sql, valid(text, id)));
  }

  private decide<Shape extends z.ZodType, Reply>(
    act: (sql: Sql, decision: z.infer<Shape>, actor: string) => Promise<Reply>,
    shape: Shape,
    body: unknown,
    { actor }: Whoami,
  ): Promise<Reply> {
    const decision = valid(shape, body);
    return this.database.transaction((sql) => act(sql, decision, actor));
  }
}
