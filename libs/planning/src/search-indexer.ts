import { Injectable } from '@nestjs/common';
import { Log } from '#runtime';
import { Database, ElectedJob, extendSearchIndex } from '#store';

const EVERY_MS = 60_000;

/** Adds what was recorded to the search index, at the start and every minute, so that recording need not. */
@Injectable()
export class SearchIndexer extends ElectedJob {
  constructor(database: Database, log: Log) {
    super(database, log, 'index names', EVERY_MS);
  }

  protected step(): Promise<boolean> {
    return extendSearchIndex(this.database.inLane('Reader'));
  }
}
