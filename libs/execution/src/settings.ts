import { UsageError, parseDuration } from '#contracts';
import type { KeySettings } from '#runtime';
import { BackupLife } from './backups/upkeep.js';

const SHORTEST_LIFE_MS = 3_600_000;

export interface BackupSettings extends KeySettings {
  readonly keepBackups: string;
}

export function lifeOf({ keepBackups }: BackupSettings): BackupLife {
  const ms = parseDuration(keepBackups) ?? 0;
  if (ms < SHORTEST_LIFE_MS) throw new UsageError('--keep-backups takes a duration of at least 1h, such as 30d');
  return new BackupLife(ms);
}
