import type { MigrationInterface, QueryRunner } from 'typeorm';
import { ACTIONS } from './1798156800000/actions.js';
import { AUDIT } from './1798156800000/audit.js';
import { NOTIFICATIONS } from './1798156800000/notifications.js';
import { POLICY_OBJECTS } from './1798156800000/policy-objects.js';
import { RECORD } from './1798156800000/record.js';
import { VIEWS } from './1798156800000/views.js';

/** docs/formats.md describes each table, and docs/sql.md each view. */
export class Initial1798156800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const part of [RECORD, ACTIONS, AUDIT, NOTIFICATIONS, POLICY_OBJECTS, VIEWS]) await runner.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('the first migration is not undone: that would destroy the audit trail'));
  }
}
