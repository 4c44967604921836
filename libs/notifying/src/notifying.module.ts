import { type DynamicModule, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Clusters } from '#kube';
import { Log, Metrics } from '#runtime';
import { KubeModule, RuntimeModule } from '#service';
import { Database, DatabaseModule } from '#store';
import { Dispatcher } from './dispatcher.js';
import { KubernetesEvents } from './events/events.js';
import { EnabledChannels } from './settings.js';

/** Runs one channel's dispatcher, unless the settings leave that channel off. */
abstract class ChannelModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(private readonly dispatcher: Dispatcher | undefined) {}

  onApplicationBootstrap(): void {
    this.dispatcher?.start();
  }

  async onModuleDestroy(): Promise<void> {
    await this.dispatcher?.stop();
  }
}

@Module({ imports: [RuntimeModule, DatabaseModule] })
export class WebhookModule extends ChannelModule {
  static forRoot(notifications: EnabledChannels): DynamicModule {
    return { module: WebhookModule, providers: [{ provide: EnabledChannels, useValue: notifications }] };
  }

  private readonly following = new AbortController();

  constructor({ webhook }: EnabledChannels, database: Database, log: Log, metrics: Metrics) {
    super(webhook && new Dispatcher(webhook, database, log, metrics));
    webhook?.follow(log, this.following.signal);
  }

  override onModuleDestroy(): Promise<void> {
    this.following.abort();
    return super.onModuleDestroy();
  }
}

@Module({ imports: [RuntimeModule, DatabaseModule, KubeModule] })
export class EventsModule extends ChannelModule {
  static forRoot(notifications: EnabledChannels): DynamicModule {
    return { module: EventsModule, providers: [{ provide: EnabledChannels, useValue: notifications }] };
  }

  constructor({ events }: EnabledChannels, clusters: Clusters, database: Database, log: Log, metrics: Metrics) {
    super(events ? new Dispatcher(new KubernetesEvents(clusters, database), database, log, metrics) : undefined);
  }
}
