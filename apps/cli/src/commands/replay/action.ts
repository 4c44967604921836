import {
  type Difference,
  EXIT,
  type Input,
  type LogPage,
  type LogRange,
  UsageError,
  UserError,
  counted,
  iso,
  logQuery,
  printable,
  rangeOf,
} from '#contracts';
import { type Fleet, withOwnEffect } from '#forensics';
import { type PolicyChoice, compilePolicy, compileWindow, formatProblem, loadChosen, unservedIssues } from '#policy';
import { Progress, keepHeapSmall } from '#runtime';
import { withRecording } from '#store';
import { Client, type ConnectionFlags } from '../../client.js';
import { filterOf } from '../../filters.js';
import type { Format } from '../../options.js';
import { Consent } from '../../output/consent.js';
import { isData, printList, printValue } from '../../output/lists.js';
import { print, remark } from '../../output/text.js';
import { explain } from '../../output/wrap.js';
import { readExport } from '../export/file.js';
import type { KafkaFlags } from './from-kafka.js';
import { DIFFERENCES, replayCaveats, replayText } from './output.js';
import { logOf } from './recording.js';

interface ReplayFlags extends ConnectionFlags, PolicyChoice, KafkaFlags {
  readonly from?: string;
  readonly fromKafka?: boolean;
  readonly verify?: boolean;
  readonly rebuild?: boolean;
  readonly yes?: boolean;
  readonly reason?: string;
  readonly policyName?: undefined;
  readonly output: Format;
}

/** The answer is in memory, at some kilobytes for each object. */
const MOST_LISTED = 1_000_000;

const kafka = () => import('./from-kafka.js');

/** The part of a recording's range that the flags ask for. */
function narrowed(range: LogRange, flags: ReplayFlags): LogRange {
  const { since = 0, until = Infinity } = rangeOf(flags, Date.now());
  const from = Math.max(since, range.since === undefined ? 0 : Date.parse(range.since));
  const to = Math.min(until, Date.parse(range.until));
  if (from > to)
    throw new UsageError(
      `--since and --until leave nothing of what was recorded, ${range.since ? `from ${range.since} ` : ''}until ${range.until}; widen them`,
    );
  return { ...range, since: from > 0 ? iso(from) : undefined, until: iso(to) };
}

/** The events to replay, from the source that the flags name. That is closed after the last page. */
async function* pagesFor(flags: ReplayFlags, asked: Input<'listEvents'>, progress: Progress): AsyncGenerator<LogPage> {
  const onCount = (count: number): void => progress.show(`read ${counted(count, 'event')}`);
  const isFromServer = flags.from === undefined && !flags.fromKafka;
  const pages = isFromServer
    ? Client.stream(flags, (client) => logOf(client, asked))
    : flags.from === undefined
      ? (await kafka()).readKafka(flags, onCount)
      : readExport(flags.from);
  let count = 0;
  for await (const page of pages) {
    onCount((count += page.items.length));
    yield isFromServer ? page : { ...page, ...narrowed(page, flags) };
  }
  progress.show(`replaying ${counted(count, 'event')}`);
}

async function replayEvents(flags: ReplayFlags): Promise<void> {
  const asked = filterOf(logQuery, flags);
  const { policy, pack, packMode, packClusters, packOwnerCluster } = flags;
  const chosen = (policy ?? pack ?? packMode ?? packClusters ?? packOwnerCluster) ? await loadChosen(flags) : undefined;
  for (const warning of chosen?.warnings ?? []) remark(`warning: ${warning}`);
  const windows = chosen?.windows;
  // Files that hold only windows leave the recorded policies in place.
  const supposed = windows?.length && chosen?.entries.length === 0 ? undefined : chosen?.entries;
  const entries = supposed ?? (flags.fromKafka ? await (await kafka()).policiesInKafka(flags) : undefined);
  keepHeapSmall();
  const progress = new Progress();
  let clusters: Fleet = new Map();
  const whole = await withRecording(pagesFor(flags, asked, progress), (recording) =>
    recording.replay({
      policies: entries?.map(compilePolicy),
      windows,
      compile: compilePolicy,
      compileWindow,
      onClusters: (last) => (clusters = last),
      mostListed: MOST_LISTED,
    }),
  ).finally(() => progress.stop());
  const catalogues = new Map([...clusters].map(([name, { catalogue }]) => [name, catalogue]));
  for (const problem of chosen?.inspect((each) => unservedIssues(each, catalogues, whole.scope)) ?? [])
    remark(`warning: ${formatProblem(problem)}`);
  const replayed = supposed
    ? withOwnEffect(
        whole,
        supposed.map((entry) => compilePolicy(entry).name),
      )
    : whole;
  await (isData(flags.output)
    ? printValue(replayed, flags.output)
    : print(replayText(replayed, flags.output === 'wide', supposed !== undefined)));
  explain(...replayCaveats(replayed));
}

async function verify(client: Client, { output }: ReplayFlags): Promise<void> {
  const totals = { objects: 0, unsettled: 0, differences: 0 };
  async function* differences(): AsyncGenerator<readonly Difference[]> {
    for await (const { items, objects, unsettled } of client.replies('verifyLog', {})) {
      totals.objects += objects;
      totals.unsettled += unsettled;
      totals.differences += items.length;

      yield items;
    }
  }
  await printList(differences(), DIFFERENCES, output, totals);
  const skipped = totals.unsettled > 0 ? `, of which ${totals.unsettled} still wait to be judged` : '';
  remark(`Compared ${counted(totals.objects, 'object')} with the event log${skipped}.`);
  if (totals.differences === 0) return;
  remark('`gleaner replay --rebuild` rebuilds the recorded state from the event log.');
  process.exitCode = EXIT.checkFailed;
}

async function rebuild(client: Client, { yes, reason, output }: ReplayFlags): Promise<void> {
  const consent = new Consent();
  const question = 'Rebuild from the event log? Open plans lose their approvals, and grace periods start again.';
  if (!yes && !(await consent.ask(question, '--yes').finally(() => consent.close())))
    throw new UserError('nothing was changed');
  const decided = await client.call('rebuild', { reason });
  await (isData(output) ? printValue(decided, output) : print(`${printable(decided.messages.join('; '))}\n`));
}

export function replay(flags: ReplayFlags): Promise<void> {
  if (flags.offset && !flags.fromKafka)
    throw new UsageError('--offset is a position in a Kafka topic; add --from-kafka');
  if (!flags.verify && !flags.rebuild) return replayEvents(flags);
  return Client.use(flags, (client) => (flags.verify ? verify : rebuild)(client, flags));
}
