// Finds the events in an audit log, as the API server writes it and as tools pass it on. No message quotes the file.
import { UserError } from '#contracts';
import { type Line, readLines } from '#policy';

/** Where an EventList, CloudWatch, Azure Monitor, Elasticsearch and container runtimes put an event, or a list of them. */
const WRAPPERS = ['items', 'events', 'logEvents', 'records', 'properties', '_source', 'message', '@message', 'log'];
const DEEPEST_WRAPPING = 6;
const LONGEST_INDENTED = 32 * 2 ** 20;
/** A file that starts with so many other lines is taken for the wrong one. */
const MOST_LINES_BEFORE = 100_000;

const OTHER_FORMATS: readonly (readonly [RegExp, string])[] = [
  [/ AUDIT: id=/, 'it has the legacy format; start the API server with --audit-log-format=json'],
  [/"protoPayload"/, "it has Google Cloud's own format, which Gleaner does not read"],
];

/** A line may start with a time, or with the name of a node or a file. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^(?!\s*\[\s*\{)[^{]*/, '').replace(/,\s{0,8}$/, ''));
  } catch {
    return undefined;
  }
}

function eventsIn(value: unknown, depth = 0): object[] {
  if (depth > DEEPEST_WRAPPING) return [];
  if (typeof value === 'string') return value.includes('auditID') ? eventsIn(parsed(value), depth + 1) : [];
  if (typeof value !== 'object' || value === null) return [];
  if ('auditID' in value && 'stage' in value) return [value];
  const inside = Array.isArray(value) ? value : WRAPPERS.map((key) => (value as Record<string, unknown>)[key]);
  return inside.flatMap((each) => eventsIn(each, depth + 1));
}

/** Joins the lines of each object that was indented, as by `jq`. Such an object starts and ends on lines of its own. */
async function* joined(lines: AsyncIterable<Line>): AsyncGenerator<Line> {
  let open: { text: string; where: string; end: string } | undefined;
  for await (const line of lines) {
    const text = line.text.trimEnd();
    // What follows an object that was cut short must not be taken for a part of it.
    if (open && text.startsWith(open.end.replace('}', '{'))) {
      yield open;
      open = undefined;
    }
    if (open) {
      if ((open.text += text).length > LONGEST_INDENTED)
        throw new UserError(
          `${open.where}: this indented object is over ${LONGEST_INDENTED >> 20} MiB; put each event on one line, as \`jq -c\` does`,
        );
      if (!text.startsWith(open.end)) continue;
      yield open;
      open = undefined;
    } else if (text.trimStart() === '{') open = { text, where: line.where, end: text.replace('{', '}') };
    else if (!/^\s*[[\]]$/.test(text)) yield line;
  }
  if (open) yield open;
}

export interface Skipped {
  count: number;
  /** `FILE:LINE` */
  first?: string;
}

/** Gives each event, and counts the lines that hold none. It fails if there are only such lines. */
export async function* readEvents(path: string, skipped: Skipped): AsyncGenerator<object> {
  let [found, others, first]: [boolean, number, Line | undefined] = [false, 0, undefined];
  for await (const line of joined(readLines(path, { gunzip: true }))) {
    const events = eventsIn(parsed(line.text));
    yield* events;
    if (events.length > 0) found = true;
    else {
      first ??= line;
      if (++others > MOST_LINES_BEFORE && !found) break;
    }
  }
  if (first && !found) {
    const { text, where } = first;
    const [, cause = 'give the JSON lines that the API server writes to --audit-log-path'] =
      OTHER_FORMATS.find(([sign]) => sign.test(text)) ?? [];
    throw new UserError(`${where}: no audit event was found in this file; ${cause}`);
  }
  skipped.count += others;
  skipped.first ??= first?.where;
}
