import type { MigrationInterface, QueryRunner } from 'typeorm';
import { BUDGET } from './1798502400000/budget.js';
import { CLAIMS } from './1798502400000/claims.js';
import { COUNTS } from './1798502400000/counts.js';
import { EVIDENCE } from './1798502400000/evidence.js';
import { EXECUTION } from './1798502400000/execution.js';
import { EXPIRY_WARNINGS } from './1798502400000/expiry-warnings.js';
import { FREES } from './1798502400000/frees.js';
import { KUBE_REQUESTS } from './1798502400000/kube-requests.js';
import { NAMESAKES } from './1798502400000/namesakes.js';
import { OWNER_BACKUPS } from './1798502400000/owner-backups.js';
import { PAUSES } from './1798502400000/pauses.js';
import { PLANS } from './1798502400000/plans.js';
import { RELISTS } from './1798502400000/relists.js';
import { RESTORES } from './1798502400000/restores.js';
import { RETENTION } from './1798502400000/retention.js';
import { SEARCH } from './1798502400000/search.js';
import { SECRETS } from './1798502400000/secrets.js';
import { SESSIONS } from './1798502400000/sessions.js';
import { SNOOZES } from './1798502400000/snoozes.js';
import { STORAGE } from './1798502400000/storage.js';
import { UNSTICKS } from './1798502400000/unsticks.js';
import { USES } from './1798502400000/uses.js';
import { WINDOWS } from './1798502400000/windows.js';

export class FormatTwo1798502400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const part of [
      STORAGE,
      SECRETS,
      PAUSES,
      RESTORES,
      PLANS,
      EVIDENCE,
      FREES,
      SNOOZES,
      BUDGET,
      EXPIRY_WARNINGS,
      UNSTICKS,
      WINDOWS,
      USES,
      SEARCH,
      KUBE_REQUESTS,
      OWNER_BACKUPS,
      SESSIONS,
      EXECUTION,
      RETENTION,
      RELISTS,
      NAMESAKES,
      CLAIMS,
      // It counts what the others leave.
      COUNTS,
    ])
      await runner.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('a migration is not undone; restore the copy that was made before the upgrade'));
  }
}
