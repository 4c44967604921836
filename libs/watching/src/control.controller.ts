import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import type { Batch } from '#bus';
import { TOPICS } from '#contracts';
import { Watcher } from './watcher.js';

@Controller()
export class ControlController {
  constructor(private readonly watcher: Watcher) {}

  /** It awaits no publish: in one process the sender may be the planner, in the middle of taking events. */
  @EventPattern(TOPICS.control)
  control(batch: Batch<typeof TOPICS.control>): void {
    this.watcher.control(batch.messages);
  }
}
