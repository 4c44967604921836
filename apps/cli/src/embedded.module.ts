import { type DynamicModule, Module } from '@nestjs/common';
import { ApiModule, ConsoleModule } from '#api';
import { ExecutionModule } from '#execution';
import { EventsModule, WebhookModule } from '#notifying';
import { PlanningModule } from '#planning';
import { BusModule, HealthModule, KubeModule, RuntimeModule } from '#service';
import { DatabaseModule } from '#store';
import { WatchingModule } from '#watching';
import type { ExecutorResources } from '../../executor/src/app.module.js';
import type { PlannerResources } from '../../planner/src/app.module.js';
import { MonitoringModule } from '../../planner/src/monitoring/monitoring.module.js';
import type { WatcherResources } from '../../watcher/src/app.module.js';

/** The modules of all three applications in one process, for `gleaner run` and `gleaner scan --apply`. */
@Module({})
export class EmbeddedModule {
  static forRoot(component: string, resources: WatcherResources & PlannerResources & ExecutorResources): DynamicModule {
    const { log, database, clusters, bus, access, notifications } = resources;
    return {
      module: EmbeddedModule,
      // Nest starts these in order, and stops them in reverse.
      imports: [
        RuntimeModule.forRoot(log),
        DatabaseModule.forRoot(database),
        KubeModule.forRoot(clusters),
        BusModule.forRoot(bus),
        HealthModule.forRoot(component),
        WatchingModule.forRoot(resources),
        PlanningModule.forRoot(resources),
        ExecutionModule.forRoot(resources),
        ApiModule.forRoot(access),
        ConsoleModule,
        WebhookModule.forRoot(notifications),
        EventsModule.forRoot(notifications),
        MonitoringModule,
      ],
    };
  }
}
