import { Controller, type DynamicModule, Module } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { TOPICS } from '#contracts';
import { PolicyFeed } from '#policy';
import { BusModule, RuntimeModule } from '#service';
import { DatabaseModule, Watermark } from '#store';
import { CountFolder } from './count-folder.js';
import type { EventBatch } from './intake.js';
import { Planner } from './planner.js';
import { Pruner } from './pruning/pruner.js';
import { Retention } from './pruning/retention.js';
import { SearchIndexer } from './search-indexer.js';
import { NamespaceLabels } from './sending.js';

@Controller()
class EventsController {
  constructor(private readonly planner: Planner) {}

  @EventPattern(TOPICS.events)
  take(@Payload() batch: EventBatch): Promise<void> {
    return this.planner.take(batch);
  }

  @EventPattern(TOPICS.heartbeats)
  takeHeartbeats(@Payload() batch: EventBatch): Promise<void> {
    return this.planner.take(batch);
  }
}

export interface PlanningOptions {
  readonly feed: PolicyFeed;
  readonly retention: Retention;
  /** Without Kafka's offsets, this is what detects a database that was restored from an older copy. */
  readonly watermark?: Watermark;
  readonly notifications?: { readonly webhook?: { readonly readsNamespaceLabels: boolean } };
}

/** Records the watchers' events, judges objects, and commands the executors. */
@Module({
  imports: [RuntimeModule, DatabaseModule, BusModule],
  controllers: [EventsController],
  providers: [Planner, Pruner, SearchIndexer, CountFolder],
})
export class PlanningModule {
  static forRoot({ feed, retention, watermark, notifications }: PlanningOptions): DynamicModule {
    return {
      module: PlanningModule,
      providers: [
        { provide: PolicyFeed, useValue: feed },
        { provide: Retention, useValue: retention },
        {
          provide: NamespaceLabels,
          useValue: new NamespaceLabels(() => notifications?.webhook?.readsNamespaceLabels ?? false),
        },
        ...(watermark ? [{ provide: Watermark, useValue: watermark }] : []),
      ],
    };
  }
}
