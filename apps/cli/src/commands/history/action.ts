import { type History, type HistoryEvent, type HistoryRequest, unlinkedPruned } from '#contracts';
import { Client } from '../../client.js';
import { type ObjectFlags, queryFor } from '../../object-query.js';
import { isData, printList } from '../../output/lists.js';
import { print, remark } from '../../output/text.js';
import { explain } from '../../output/wrap.js';
import { HistoryTable } from './output.js';

export function history(word: string, flags: ObjectFlags & Pick<HistoryRequest, 'limit' | 'order'>): Promise<void> {
  const query = { ...queryFor(word, flags), order: flags.order };
  const { output, limit } = flags;
  return Client.use(flags, async (client) => {
    const replies = client.replies('getHistory', query, limit);
    const first = (await replies.next()).value as History;
    let cut = first.next !== undefined;
    async function* pages(): AsyncGenerator<readonly HistoryEvent[]> {
      yield first.items;
      for await (const { items, next } of replies) {
        cut = next !== undefined;
        yield items;
      }
    }

    const { blindSpells, prunedBefore, unlinkedPrunedBefore, absence } = first;
    if (absence) explain(absence.message);
    else if (prunedBefore) remark(`The events before ${prunedBefore} were pruned.`);
    if (!absence && unlinkedPrunedBefore) remark(unlinkedPruned(unlinkedPrunedBefore));
    if (isData(output))
      return void (await printList(pages(), { columns: [] }, output, {
        blindSpells,
        prunedBefore,
        unlinkedPrunedBefore,
        absence,
      }));
    const table = new HistoryTable(blindSpells, output === 'wide', query.order === 'newest');
    for await (const events of pages()) await print(table.render(events));
    if (cut) remark('There are more events; raise --limit.');
    else await print(table.end());
  });
}
