import { type DynamicModule, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '#bus';
import { Clusters } from '#kube';
import { compilePolicy } from '#policy';
import { type BackupCipher, Log, Metrics, Readiness } from '#runtime';
import { BusModule, KubeModule, RuntimeModule } from '#service';
import { ControlController } from './control.controller.js';
import { Watcher } from './watcher.js';

export interface WatchingOptions {
  /** Without it, no owner is backed up. */
  readonly cipher?: BackupCipher;
}

/** Lists and watches the clusters, and publishes what changes. */
@Module({
  imports: [RuntimeModule, KubeModule, BusModule],
  controllers: [ControlController],
})
export class WatchingModule implements OnApplicationBootstrap, OnModuleDestroy {
  static forRoot({ cipher }: WatchingOptions): DynamicModule {
    const watcher = {
      provide: Watcher,
      inject: [Clusters, Bus, Log, Metrics],
      useFactory: (clusters: Clusters, bus: Bus, log: Log, metrics: Metrics) =>
        new Watcher({ clusters, bus, cipher, log, metrics, compile: compilePolicy }),
    };
    return { module: WatchingModule, providers: [watcher] };
  }

  constructor(
    private readonly watcher: Watcher,
    readiness: Readiness,
  ) {
    readiness.add(() => watcher.waitingFor());
  }

  onApplicationBootstrap(): void {
    this.watcher.start();
  }

  onModuleDestroy(): void {
    this.watcher.stop();
  }
}
