// An export is NDJSON: a header, the events, and an end. docs/reference/formats.md describes it.
import {
  EXPORT_FORMAT,
  type LogPage,
  type LogRange,
  type LoggedEvent,
  UserError,
  canonicalJson,
  jsonText,
  logRange,
  loggedEvent,
  sha256,
} from '#contracts';
import { readLines } from '#policy';

const [HEADER, END] = ['gleaner.export', 'gleaner.export.end'];
const AGAIN = 'export it again';
const KNOWN_TYPES = new Set<unknown>(loggedEvent.options.flatMap(({ shape }) => shape.type.options));
/** Far deeper than an API server stores, and shallow enough to recurse through. */
const DEEPEST = 1000;
const EVENTS_A_PAGE = 100;

/** Chained, so that a line which was changed, lost or moved shows at its own place. */
const sumOf = (previous: string, line: object): string => sha256(previous + canonicalJson(line)).slice(0, 12);

/** The text of an export, a page at a time. */
export async function* exportText(pages: AsyncIterable<LogPage>): AsyncGenerator<string> {
  let [sum, events] = ['', 0];
  const line = (fields: object): string => `${jsonText({ ...fields, sum: (sum = sumOf(sum, fields)) })}\n`;
  for await (const { items, next, ...range } of pages) {
    if (sum === '') yield line({ type: HEADER, format: EXPORT_FORMAT, ...range });
    yield items.map(line).join('');
    events += items.length;
  }
  yield line({ type: END, events });
}

const isDeeperThan = (depth: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (depth === 0 || Object.values(value).some((each) => isDeeperThan(depth - 1, each)));

function fieldsIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null && !isDeeperThan(DEEPEST, value)
      ? (value as Record<string, unknown>)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Reads an export a page at a time, or names its first damaged line. Types of events that a later Gleaner added are passed over. */
export async function* readExport(path: string): AsyncGenerator<LogPage> {
  const events: LoggedEvent[] = [];
  let range: LogRange | undefined;
  let [previous, ended, last] = ['', false, `${path}:1`];
  for await (const { text, where } of readLines(path)) {
    const fault = (message: string): UserError => new UserError(`${where}: ${message}`);
    const fields = fieldsIn(text);
    const { sum, ...line } = fields ?? {};
    if (!range && line.type !== HEADER)
      throw fault('this is not the start of an export; make one with `gleaner export`');
    if (!range && typeof line.format === 'number' && line.format > EXPORT_FORMAT)
      throw fault('it was written by a newer Gleaner; upgrade this one');
    if (ended) throw fault('more follows the end of the export; replay one export at a time');
    if (!fields) throw fault(`the line is not a JSON object, or is cut short; ${AGAIN}`);
    if (sum !== (previous = sumOf(previous, line)))
      throw fault(`the line was changed, or the one before it is missing; ${AGAIN}`);

    const { error } =
      (range ? (KNOWN_TYPES.has(line.type) ? loggedEvent : undefined) : logRange)?.safeParse(line) ?? {};
    if (error) throw fault(`its field ${error.issues[0]?.path.slice(0, 2).join('.')} is invalid; ${AGAIN}`);
    if (!range) range = logRange.parse(line);
    else if (KNOWN_TYPES.has(line.type)) events.push(line as LoggedEvent);
    [ended, last] = [line.type === END, where];
    if (events.length === EVENTS_A_PAGE) yield { ...range, items: events.splice(0) };
  }
  if (!range || !ended)
    throw new UserError(`${last}: the export ${range ? 'is cut short after this line' : 'is empty'}; ${AGAIN}`);
  yield { ...range, items: events };
}
