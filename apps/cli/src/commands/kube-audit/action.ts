import { type KubeAuditReport, UserError, counted } from '#contracts';
import { cutDown, faultIn } from '#forensics';
import { Client, type ConnectionFlags } from '../../client.js';
import type { Format } from '../../options.js';
import { isData, printValue } from '../../output/lists.js';
import { print } from '../../output/text.js';
import { explain, paragraphs } from '../../output/wrap.js';
import { type Skipped, readEvents } from './log-file.js';

/** About a thousand events, and within what proxies commonly let through. */
const BATCH_CHARACTERS = 500_000;

interface ImportFlags extends ConnectionFlags {
  readonly cluster: string;
  readonly output: Format;
}

type Totals = KubeAuditReport & { events: number; unreadable: number };

/** Sends only what `cutDown` leaves, so no body leaves this process. What was read before a fault is still sent. */
async function send(client: Client, id: string, events: AsyncIterable<object>, totals: Totals): Promise<void> {
  let [batch, size]: [object[], number] = [[], 0];
  const flush = async (): Promise<void> => {
    const items = batch;
    [batch, size] = [[], 0];
    const report = await client.call('reportKubeAudit', { id, items });
    for (const key of ['added', 'waiting', 'known', 'ignored'] as const) totals[key] += report[key];
  };
  try {
    for await (const given of events) {
      totals.events++;
      const event = cutDown(given);
      const fault = event ? undefined : faultIn(given);
      if (event) {
        batch.push(event);
        if ((size += JSON.stringify(event).length) > BATCH_CHARACTERS) await flush();
      } else if (fault === undefined) totals.ignored++;
      else if (++totals.unreadable === 1)
        explain(`Skipping the events that cannot be read. The first has a missing or invalid ${fault}.`);
    }
  } finally {
    if (batch.length > 0) await flush();
  }
}

function summaryOf({ events, added, waiting, known, unreadable }: Totals, cluster: string): string[] {
  const read = `Read ${counted(events, 'audit event')}${unreadable > 0 ? `, and skipped ${unreadable} of them` : ''}.`;
  if (added + waiting + known === 0)
    return [
      `${read} None fits a deletion or relabel that Gleaner recorded in cluster ${cluster}.`,
      'Check that the log is from that cluster and that time, and that its policy logs those requests.',
    ];
  const had = known > 0 ? `, and had ${known} already` : '';
  return [
    `${read} Added ${counted(added, 'request')} to delete or relabel an object${had}.`,
    ...(waiting > 0 ? [`Kept ${counted(waiting, 'recent request')} until the watcher has reported on that time.`] : []),
  ];
}

export function importLogs(files: readonly string[], flags: ImportFlags): Promise<void> {
  const { cluster, output } = flags;
  const totals: Totals = { events: 0, added: 0, waiting: 0, known: 0, ignored: 0, unreadable: 0 };
  const skipped: Skipped = { count: 0 };
  return Client.use(flags, async (client) => {
    // A wrong name or token shows before a long file is read.
    await client.call('reportKubeAudit', { id: cluster, items: [] });
    try {
      for (const file of files) await send(client, cluster, readEvents(file, skipped), totals);
    } catch (error) {
      if (error instanceof UserError && totals.added + totals.waiting > 0)
        explain(
          `${counted(totals.added + totals.waiting, 'request')} had been added before this fault. It is safe to import again.`,
        );
      throw error;
    }
    if (skipped.first)
      explain(`Skipped ${counted(skipped.count, 'line')} without a whole audit event, first at ${skipped.first}.`);
    if (isData(output)) return printValue({ ...totals, skippedLines: skipped.count }, output);
    return print(paragraphs(summaryOf(totals, cluster)));
  });
}
