import { type DynamicModule, Module } from '@nestjs/common';
import type { Bus } from '#bus';
import type { Clusters } from '#kube';
import type { Log } from '#runtime';
import { BusModule, HealthModule, KubeModule, RuntimeModule } from '#service';
import { WatchingModule, type WatchingOptions } from '#watching';

export interface WatcherResources extends WatchingOptions {
  readonly log: Log;
  readonly clusters: Clusters;
  readonly bus: Bus;
}

@Module({})
export class WatcherAppModule {
  static forRoot({ log, clusters, bus, cipher }: WatcherResources): DynamicModule {
    return {
      module: WatcherAppModule,
      imports: [
        RuntimeModule.forRoot(log),
        KubeModule.forRoot(clusters),
        BusModule.forRoot(bus),
        HealthModule.forRoot('watcher'),
        WatchingModule.forRoot({ cipher }),
      ],
    };
  }
}
