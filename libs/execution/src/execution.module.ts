import { Controller, Module } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import type { Batch } from '#bus';
import { TOPICS } from '#contracts';
import { Log, Metrics, Readiness } from '#runtime';
import { Database } from '#store';
import { Executor } from './executor.js';
import { StatusWriter } from './status-writer.js';

@Controller()
class CommandsController {
  constructor(
    private readonly executor: Executor,
    private readonly log: Log,
  ) {}

  @EventPattern(TOPICS.commands)
  accept(@Payload() { messages, unreadable }: Batch<typeof TOPICS.commands>): void {
    if (unreadable.length > 0)
      this.log.warn({ count: unreadable.length, first: unreadable[0] }, 'passed over unreadable commands');
    this.executor.accept(messages);
  }
}

/** Needs `Clusters`, `Database`, `Vault`, `BackupLife`, `Log`, `Readiness` and `Metrics` to be provided globally. */
@Module({ controllers: [CommandsController], providers: [Executor, StatusWriter] })
export class ExecutionModule {
  constructor(database: Database, readiness: Readiness, metrics: Metrics) {
    database.health.report(readiness, metrics);
  }
}
