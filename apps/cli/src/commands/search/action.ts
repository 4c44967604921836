import { type FoundObject, LARGEST_PAGE, SEARCH_PAGE, searchQuery, unlinkedPruned, valid } from '#contracts';
import { Client } from '../../client.js';
import { type ListFlags, flagOf } from '../../filters.js';
import { isData, printList } from '../../output/lists.js';
import { remark } from '../../output/text.js';
import { BRIEF_RESULTS, RESULTS, nextStep } from './output.js';

interface SearchFlags extends ListFlags {
  readonly namespace?: string;
  readonly kind?: string;
  readonly exact?: boolean;
}

/** The text may come as several words, so that `Team red` needs no quotes. */
export function search(words: readonly string[], flags: SearchFlags): Promise<void> {
  const { cluster, namespace, kind, exact, output } = flags;
  // A program gets the whole list, as from every other command.
  const limit = flags.limit ?? (isData(output) ? undefined : SEARCH_PAGE);
  const given = { text: words.join(' '), cluster, namespace, kind, exact: exact && 'true' };
  const query = valid(searchQuery, given, (key) => (key === 'text' ? 'TEXT' : flagOf(key)));
  return Client.use(flags, async (client) => {
    let [first, isCut]: [FoundObject | undefined, boolean] = [undefined, false];
    let pruned: string | undefined;
    async function* pages(): AsyncGenerator<readonly FoundObject[]> {
      for await (const { items, next, unlinkedPrunedBefore } of client.replies(
        'searchObjects',
        { ...query, limit: LARGEST_PAGE },
        limit,
      )) {
        [first, isCut, pruned] = [first ?? items[0], next !== undefined, unlinkedPrunedBefore];
        yield items;
      }
    }
    await printList(pages(), output === 'table' ? BRIEF_RESULTS : RESULTS, output);
    if (isCut) remark('More objects match. Give more of the name, add a filter, or raise --limit.');
    else if (pruned) remark(unlinkedPruned(pruned));
    if (first && !isData(output)) remark(nextStep(first));
  });
}
