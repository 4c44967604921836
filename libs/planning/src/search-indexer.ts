import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Log, repeat, sleep } from '#runtime';
import { Database, extendSearchIndex } from '#store';

const EVERY_MS = 60_000;

/** Adds what was recorded to the search index, at the start and every minute, so that recording need not. */
@Injectable()
export class SearchIndexer implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private loop?: Promise<void>;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    const extend = (): Promise<boolean> => extendSearchIndex(this.database);
    this.loop = repeat('index names', this.log, signal, extend, () => sleep(EVERY_MS, signal));
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.loop;
  }
}
