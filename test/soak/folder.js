// The folder that explains a failure. It fills from the start, so that even a soak that is killed leaves one.
import { appendFileSync, cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execute } from '../support/command.js';

const plain = (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value);

export function openFolder() {
  const path = mkdtempSync(join(tmpdir(), 'gleaner-soak-'));
  return {
    path,
    addSample: (sample) => appendFileSync(join(path, 'samples.jsonl'), `${JSON.stringify(sample)}\n`),
    remove: () => rmSync(path, { recursive: true }),
    /** Saves what the lab's clean-up would remove. It stops Gleaner, and starts a server that is down. */
    async keep({ postgres, kafka, dataDir, env }, crew, evidence) {
      writeFileSync(join(path, 'evidence.json'), JSON.stringify(evidence, plain));
      writeFileSync(join(path, 'backup-key'), env.GLEANER_BACKUP_KEY);
      await crew.stopAll();
      if (!postgres) return cpSync(dataDir, join(path, 'data'), { recursive: true });
      await Promise.all([postgres.resume(), kafka.resume()]);
      cpSync(join(realpathSync(`/proc/${postgres.pid()}/cwd`), '../postgres.log'), join(path, 'postgres.log'));
      cpSync(`/proc/${kafka.pid()}/cwd/kafka.log`, join(path, 'kafka.log'));
      await execute([join(postgres.bin, 'pg_dump'), '--file', join(path, 'database.sql'), '--dbname', postgres.url]);
    },
  };
}
