import { type LogPage, limitsInWords, logQuery, unlinkedPruned } from '#contracts';
import { Client, type ConnectionFlags } from '../../client.js';
import { type FilterFlags, filterOf } from '../../filters.js';
import { print, remark } from '../../output/text.js';
import { logOf } from '../replay/recording.js';
import { exportText } from './file.js';

export function exportLog(flags: ConnectionFlags & FilterFlags): Promise<void> {
  const range = filterOf(logQuery, flags);
  async function* warningIfPartial(pages: AsyncIterable<LogPage>): AsyncGenerator<LogPage> {
    let last: LogPage | undefined;
    for await (last of pages) yield last;
    const { prunedBefore, unlinkedPrunedBefore, scope } = last ?? {};
    if (scope) remark(`The export has only the events within your scope: ${limitsInWords(scope)}.`);
    if (prunedBefore)
      remark(`Events before ${prunedBefore} were pruned, so the export starts from a snapshot of that time.`);
    if (unlinkedPrunedBefore) remark(unlinkedPruned(unlinkedPrunedBefore));
  }
  return Client.use(flags, async (client) => {
    for await (const text of exportText(warningIfPartial(logOf(client, range)))) await print(text);
  });
}
