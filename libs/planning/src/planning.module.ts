import { Controller, Module } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { TOPICS } from '#contracts';
import type { EventBatch } from './intake.js';
import { Planner } from './planner.js';
import { Pruner } from './pruner.js';

@Controller()
class EventsController {
  constructor(private readonly planner: Planner) {}

  @EventPattern(TOPICS.events)
  take(@Payload() batch: EventBatch): Promise<void> {
    return this.planner.take(batch);
  }
}

/** Needs `Database`, `Bus`, `PolicyFeed`, `Log`, `Readiness` and `Metrics` to be provided globally, and without Kafka a `Watermark`. */
@Module({ controllers: [EventsController], providers: [Planner, Pruner] })
export class PlanningModule {}
