// What the lab's servers take up, from Linux's /proc.
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** A file can go between the listing and the look at it. */
function bytesIn(folder, counts = () => true) {
  let bytes = 0;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) bytes += bytesIn(path, counts);
    else if (counts(path)) bytes += statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }
  return bytes;
}

export const folderBytes = (folder) => bytesIn(folder);

/** The messages of Gleaner's topics. Kafka sizes its index files ahead, so those say nothing. */
export const topicBytes = (kafka) =>
  bytesIn(`/proc/${kafka.pid()}/cwd/data`, (path) => /\/gleaner\.[^/]+\/\d+\.log$/.test(path));

/** A process and its children, such as Postgres and its back ends. */
export const familyOf = (pid) => [
  pid,
  ...readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number),
];
