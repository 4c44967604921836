import { Injectable } from '@nestjs/common';
import { Log } from '#runtime';
import { Database, ElectedJob, foldCounts, notePlanNamespaces } from '#store';

const EVERY_MS = 2000;

/** Keeps the counts quick to read. They are right without it. */
@Injectable()
export class CountFolder extends ElectedJob {
  constructor(database: Database, log: Log) {
    super(database, log, 'fold the counts', EVERY_MS);
  }

  protected async step(): Promise<boolean> {
    const patient = this.database.inLane('Reader');
    return (await foldCounts(patient)) || patient.routine.read(notePlanNamespaces);
  }
}
