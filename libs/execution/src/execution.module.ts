import { Controller, type DynamicModule, Module } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import type { Batch } from '#bus';
import { TOPICS } from '#contracts';
import { BackupCipher, Log, Metrics, Readiness } from '#runtime';
import { KubeModule, RuntimeModule } from '#service';
import { Database, DatabaseModule } from '#store';
import { BackupLife } from './backups/upkeep.js';
import { Executor } from './executor.js';
import { PolicyStatusWriter } from './status/policies.js';
import { WindowStatusWriter } from './status/windows.js';

@Controller()
class CommandsController {
  constructor(
    private readonly executor: Executor,
    private readonly log: Log,
  ) {}

  @EventPattern(TOPICS.commands)
  accept(@Payload() { messages, unreadable }: Batch<typeof TOPICS.commands>): void {
    if (unreadable.length > 0)
      this.log.warn({ count: unreadable.length, first: unreadable[0] }, 'skipped commands that could not be read');
    this.executor.accept(messages);
  }
}

export interface ExecutionOptions {
  readonly cipher: BackupCipher;
  readonly backupLife: BackupLife;
}

/** Carries out the planner's commands, and writes the status of OwnershipPolicy and DeletionWindow objects. */
@Module({
  imports: [RuntimeModule, DatabaseModule, KubeModule],
  controllers: [CommandsController],
  providers: [Executor, PolicyStatusWriter, WindowStatusWriter],
})
export class ExecutionModule {
  static forRoot({ cipher, backupLife }: ExecutionOptions): DynamicModule {
    return {
      module: ExecutionModule,
      providers: [
        { provide: BackupCipher, useValue: cipher },
        { provide: BackupLife, useValue: backupLife },
      ],
    };
  }

  constructor(database: Database, readiness: Readiness, metrics: Metrics) {
    database.health.report(readiness, metrics);
  }
}
