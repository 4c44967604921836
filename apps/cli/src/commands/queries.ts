import type { Command } from 'commander';
import {
  type AuditRecord,
  type ChainCheck,
  EXIT,
  type Finding,
  type Plan,
  type Status,
  UsageError,
  auditFilter,
  chainQuery,
  findingFilter,
  planFilter,
  valid,
} from '#contracts';
import { sleep } from '#runtime';
import { Client, type ConnectionFlags, type Parameters } from '../client.js';
import { filterOf, flagOf } from '../filters.js';
import type { Format } from '../options.js';
import { printList, printValue } from '../output/lists.js';
import { statusText } from '../output/status.js';
import { counted, print, remark } from '../output/text.js';
import { AUDIT, FINDINGS, PLANS } from '../output/views.js';

const FOLLOW_EVERY_MS = 1000;

interface QueryFlags extends ConnectionFlags {
  readonly output: Format;
  readonly limit?: number;
  readonly follow?: boolean;
  readonly policyName?: string;
}

const isData = (format: Format): boolean => format !== 'table' && format !== 'wide';

export const status = (flags: QueryFlags): Promise<void> =>
  Client.use(flags, async (client) => {
    const reply = await client.get<Status>('status');
    if (!client.live) remark('Gleaner is not running. This is what it last knew.');
    await (isData(flags.output) ? printValue(reply, flags.output) : print(statusText(reply, flags.output === 'wide')));
  });

export function findings(flags: QueryFlags): Promise<void> {
  const filter = filterOf(findingFilter, flags);
  return Client.use(flags, (client) =>
    printList(client.pages<Finding>('findings', filter, flags.limit), FINDINGS, flags.output),
  );
}

export function plans(flags: QueryFlags): Promise<void> {
  const filter = filterOf(planFilter, flags);
  return Client.use(flags, (client) =>
    printList(client.pages<Plan>('plans', filter, flags.limit), PLANS, flags.output),
  );
}

async function* following(
  client: Client,
  filter: Parameters,
  limit = Infinity,
): AsyncGenerator<readonly AuditRecord[]> {
  if (!client.live) throw new UsageError('--follow needs a Gleaner that is running; start one, or leave it out');
  for (let [cursor, left]: [string | undefined, number] = [undefined, limit]; left > 0; await sleep(FOLLOW_EVERY_MS))
    for await (const records of client.pages<AuditRecord>('audit', { ...filter, cursor }, left)) {
      [cursor, left] = [records.at(-1)?.id.toString() ?? cursor, left - records.length];
      yield records;
    }
}

export function audit(flags: QueryFlags): Promise<void> {
  const filter = filterOf(auditFilter, flags);
  if (flags.follow && flags.output === 'json')
    throw new UsageError('a JSON list has an end, and --follow has none; use -o ndjson');
  return Client.use(flags, (client) => {
    const pages = flags.follow
      ? following(client, filter, flags.limit)
      : client.pages<AuditRecord>('audit', filter, flags.limit);
    return printList(pages, AUDIT, flags.output);
  });
}

export function verify({ anchor }: { anchor?: string }, command: Command): Promise<void> {
  const flags = command.optsWithGlobals<QueryFlags>();
  valid(chainQuery, { anchor }, flagOf);
  return Client.use(flags, async (client) => {
    const check = await client.get<ChainCheck>('audit/verify', { anchor });
    if (!check.intact) process.exitCode = EXIT.checkFailed;
    if (isData(flags.output)) return printValue(check, flags.output);
    return print(
      check.intact
        ? `The chain of ${counted(check.records, 'record')} is intact. Its head is ${check.head}\n`
        : `The chain is broken: ${check.problem?.message}.\n`,
    );
  });
}
