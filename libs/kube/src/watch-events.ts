import type { KindInfo } from '#contracts';
import type { WatchEvent } from './cluster.js';
import { KubeError, invalidResponse, statusError } from './errors.js';
import { isObject, isRecord, parseJson, statusIn, typedAs } from './reply.js';

/** Several times the largest object that etcd takes by default. */
const LONGEST_LINE_BYTES = 32 * 2 ** 20;
const NEWLINE = 10;

/**
 * Turns a watch's bytes into events, a batch for each chunk. Events before an error are yielded before it is thrown.
 */
export async function* watchEvents(
  cluster: string,
  kind: KindInfo,
  chunks: AsyncIterable<Buffer>,
): AsyncGenerator<WatchEvent[]> {
  const what = `watch ${kind.kind}`;
  const typed = typedAs(kind);
  const malformed = (): KubeError => invalidResponse(cluster, what, 'the server sent a malformed event');

  function toEvent(line: string): WatchEvent | KubeError {
    const event = parseJson(line);
    if (!isRecord(event) || !isRecord(event.object)) return malformed();
    const { type, object } = event;
    if (type === 'ERROR')
      return statusError(cluster, what, typeof object.code === 'number' ? object.code : 500, statusIn(object));
    const resourceVersion = isRecord(object.metadata) ? object.metadata.resourceVersion : undefined;
    if (typeof resourceVersion !== 'string' || resourceVersion === '') return malformed();
    if (type === 'BOOKMARK') return { type, resourceVersion };
    if ((type !== 'ADDED' && type !== 'MODIFIED' && type !== 'DELETED') || !isObject(object)) return malformed();
    return { type, resourceVersion, object: typed(object) };
  }

  let unfinished: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end === 0) {
      unfinished.push(chunk);
      if ((size += chunk.length) > LONGEST_LINE_BYTES) throw invalidResponse(cluster, what, 'an event is over 32 MiB');
      continue;
    }
    const text = Buffer.concat([...unfinished, chunk.subarray(0, end)]).toString();
    size = chunk.length - end;
    unfinished = size > 0 ? [chunk.subarray(end)] : [];

    const events: WatchEvent[] = [];
    let fault: KubeError | undefined;
    for (const line of text.split('\n')) {
      if (line.trim() === '') continue;
      const event = toEvent(line);
      if (event instanceof KubeError) {
        fault = event;
        break;
      }
      events.push(event);
    }
    if (events.length > 0) yield events;
    if (fault) throw fault;
  }
  if (size > 0) throw malformed();
}
