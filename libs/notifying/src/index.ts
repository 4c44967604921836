import { Module } from '@nestjs/common';

export interface NotifyingSettings {
  readonly webhookUrl?: string;
}
export class Notifications {
  static open(_settings: NotifyingSettings): Promise<Notifications> {
    return Promise.resolve(new Notifications());
  }
}
@Module({})
export class WebhookModule {}
@Module({})
export class EventsModule {}
