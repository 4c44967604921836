import type { Command } from 'commander';
import {
  type AuditPage,
  type ChainCheck,
  EXIT,
  type Finding,
  LARGEST_PAGE,
  type Page,
  type Plan,
  type Status,
  UsageError,
  auditFilter,
  chainQuery,
  countFields,
  countQuery,
  findingFilter,
  planFilter,
  valid,
} from '#contracts';
import { sleep } from '#runtime';
import { Client, type ConnectionFlags, type Parameters } from '../client.js';
import { filterOf, flagOf } from '../filters.js';
import type { Format } from '../options.js';
import { type View, isData, printList, printValue } from '../output/lists.js';
import { planText } from '../output/plan.js';
import { statusText } from '../output/status.js';
import { counted, print, remark } from '../output/text.js';
import { AUDIT, BRIEF_AUDIT, BRIEF_FINDINGS, FINDINGS, PLANS, countsView } from '../output/views.js';

const FOLLOW_EVERY_MS = 1000;

interface QueryFlags extends ConnectionFlags {
  readonly output: Format;
  readonly limit?: number;
  readonly follow?: boolean;
  readonly countBy?: string;
  readonly until?: string;
  readonly policyName?: string;
}

export const status = (flags: QueryFlags): Promise<void> =>
  Client.use(flags, async (client) => {
    const reply = await client.get<Status>('status');
    if (!client.live) remark('Gleaner is not running. This is what it last knew.');
    await (isData(flags.output) ? printValue(reply, flags.output) : print(statusText(reply, flags.output === 'wide')));
  });

export function findings(flags: QueryFlags): Promise<void> {
  const filter = filterOf(findingFilter, flags);
  const view = flags.output === 'table' ? BRIEF_FINDINGS : FINDINGS;
  return Client.use(flags, (client) =>
    printList(client.pages<Finding>('findings', filter, flags.limit), view, flags.output),
  );
}

export function plans(flags: QueryFlags): Promise<void> {
  const filter = filterOf(planFilter, flags);
  return Client.use(flags, async (client) => {
    if (filter.plan === undefined || !['table', 'wide'].includes(flags.output))
      return printList(client.pages<Plan>('plans', filter, flags.limit), PLANS, flags.output);
    const { items } = await client.get<Page<Plan>>('plans', filter);
    await printList([items], PLANS, flags.output);
    await print(items.map(planText).join(''));
  });
}

/** What a list of the trail says beside its items. */
type Notes = Pick<AuditPage, 'prunedBefore'>;

/** The pages of records or counts. It fills in `notes` as they come. */
async function* trailPages<Item>(
  client: Client,
  route: string,
  filter: Parameters,
  { limit = Infinity, follow }: QueryFlags,
  notes: Notes,
): AsyncGenerator<readonly Item[]> {
  if (follow && !client.live)
    throw new UsageError('--follow needs a Gleaner that is running; start one, or leave it out');
  for (let [cursor, left]: [string | undefined, number] = [undefined, limit]; ;) {
    const page: Page<Item> & Omit<AuditPage, 'items'> = await client.get(route, {
      ...filter,
      cursor,
      limit: Math.min(left, LARGEST_PAGE),
    });
    if (page.prunedBefore !== undefined) {
      if (notes.prunedBefore === undefined)
        remark(`Records from before ${page.prunedBefore} were pruned, and are missing from this answer.`);
      notes.prunedBefore = page.prunedBefore;
    }
    yield page.items;
    [cursor, left] = [page.next ?? (follow ? page.resume : undefined), left - page.items.length];
    if (cursor === undefined || left <= 0) return;
    if (page.next === undefined) await sleep(FOLLOW_EVERY_MS);
  }
}

function checkFollow({ output, countBy, until }: QueryFlags): void {
  if (countBy !== undefined) throw new UsageError('a count has an end, and --follow has none; leave one of them out');
  if (until !== undefined) throw new UsageError('--until sets an end, and --follow has none; leave one of them out');
  if (output === 'json') throw new UsageError('a JSON list has an end, and --follow has none; use -o ndjson');
}

export function audit(flags: QueryFlags): Promise<void> {
  const { countBy, output } = flags;
  const filter = filterOf(countBy === undefined ? auditFilter : countQuery, flags);
  if (flags.follow) checkFollow(flags);
  const notes: Notes = {};
  const show = <Item>(route: string, view: View<Item>): Promise<void> =>
    Client.use(flags, (client) =>
      printList(trailPages<Item>(client, route, filter, flags, notes), view, output, notes),
    );
  return countBy === undefined
    ? show('audit', output === 'table' ? BRIEF_AUDIT : AUDIT)
    : show('audit/counts', countsView(countFields(countBy) ?? []));
}

function checkText({ intact, records, head, pruned, problem }: ChainCheck): string {
  if (!intact)
    return problem?.id === undefined
      ? `The chain of ${counted(records, 'record')} holds together, but ${problem?.message}.\n`
      : `The chain is broken: ${problem.message}.\n`;
  const whole = `The chain of ${counted(records, 'record')} is intact. Its head is ${head}\n`;
  return pruned
    ? `${whole}Pruned before it: ${counted(pruned.id, 'record')} from before ${pruned.before}. The last had the hash ${pruned.hash}\n`
    : whole;
}

export function verify({ anchor }: { anchor?: string }, command: Command): Promise<void> {
  const flags = command.optsWithGlobals<QueryFlags>();
  valid(chainQuery, { anchor }, flagOf);
  return Client.use(flags, async (client) => {
    const check = await client.get<ChainCheck>('audit/verify', { anchor });
    if (!check.intact) process.exitCode = EXIT.checkFailed;
    if (isData(flags.output)) return printValue(check, flags.output);
    return print(checkText(check));
  });
}
