import { type DynamicModule, Module } from '@nestjs/common';
import { type Access, ApiModule, ConsoleModule } from '#api';
import type { Bus } from '#bus';
import { type EnabledChannels, WebhookModule } from '#notifying';
import { PlanningModule, type PlanningOptions } from '#planning';
import type { Log } from '#runtime';
import { BusModule, HealthModule, RuntimeModule } from '#service';
import { type Database, DatabaseModule } from '#store';
import { MonitoringModule } from './monitoring/monitoring.module.js';

export interface PlannerResources extends PlanningOptions {
  readonly log: Log;
  readonly database: Database;
  readonly bus: Bus;
  readonly access: Access;
  readonly notifications: EnabledChannels;
}

@Module({})
export class PlannerAppModule {
  static forRoot({ log, database, bus, access, notifications, ...planning }: PlannerResources): DynamicModule {
    return {
      module: PlannerAppModule,
      // Nest starts these in order, and stops them in reverse.
      imports: [
        RuntimeModule.forRoot(log),
        DatabaseModule.forRoot(database),
        BusModule.forRoot(bus),
        HealthModule.forRoot('planner'),
        PlanningModule.forRoot({ ...planning, notifications }),
        ApiModule.forRoot(access),
        ConsoleModule,
        WebhookModule.forRoot(notifications),
        MonitoringModule,
      ],
    };
  }
}
