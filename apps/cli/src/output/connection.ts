import type { ConnectionFlags } from '../client.js';

/** The flags by which a command that is printed reaches the same Gleaner. */
export function connectionWords({ server, serverCa, dataDir }: ConnectionFlags): string[] {
  if (server === undefined) return dataDir === undefined ? [] : ['--data-dir', dataDir];
  return ['--server', server, ...(serverCa === undefined ? [] : ['--server-ca', serverCa])];
}
