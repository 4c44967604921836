import { type LogGap, type LoggedEvent, streamKey } from '#contracts';
import { needsOf } from '../needs.js';
import type { Policy } from '../policy.js';
import { covers, toPointer } from '../reads.js';
import { isDigest } from '../snapshot.js';
import type { RecalledCluster } from './recollection.js';

/** What the log holds of one stream. */
interface Holding {
  listed: boolean;
  /** Each set of paths with which snapshots were taken, and the time of the last such. */
  readonly paths: Map<string, { paths: readonly string[]; last: string }>;
  readonly digested: Set<string>;
}

function holdingsIn(events: readonly LoggedEvent[]): Map<string, Holding> {
  const holdings = new Map<string, Holding>();
  for (const event of events) {
    if (!('kind' in event)) continue;
    const key = streamKey(event.cluster, event.kind);
    const holding: Holding = holdings.get(key) ?? { listed: false, paths: new Map(), digested: new Set() };
    holdings.set(key, holding);
    holding.listed ||= event.type === 'stream.listed';
    if (!('since' in event.data)) continue;
    const { paths = [], object } = event.data;
    holding.paths.set(paths.join('\n'), { paths, last: event.time });
    for (const [name, value] of Object.entries(object.metadata.annotations))
      if (isDigest(value)) holding.digested.add(name);
  }
  return holdings;
}

/** What the policies read and the log lacks. The watcher kept only what the policies of its time read. */
export function gapsIn(
  events: readonly LoggedEvent[],
  policies: readonly Policy[],
  clusters: ReadonlyMap<string, RecalledCluster>,
): LogGap[] {
  const holdings = holdingsIn(events);
  const gaps: LogGap[] = [];
  for (const [cluster, { catalogue, retired }] of clusters)
    for (const [kind, { reads }] of retired ? [] : needsOf(policies, cluster, catalogue)) {
      const holding = holdings.get(streamKey(cluster, kind));
      const where = `${kind} in cluster ${cluster}`;
      if (!holding?.listed) {
        gaps.push({ cluster, kind, fields: [], message: `the log has no finished list of ${where}` });
        continue;
      }
      const short = [...holding.paths.values()].filter(({ paths }) => !covers(paths, reads.paths));
      const fields = [
        ...reads.paths.filter((path) => short.some(({ paths }) => !covers(paths, [path]))),
        ...reads.annotations
          .filter((key) => holding.digested.has(key))
          .map((key) => toPointer(['metadata', 'annotations', key])),
      ];
      const partly = short.length > 0 && short.length < holding.paths.size;
      const when = partly
        ? `, in events up to ${short
            .map(({ last }) => last)
            .sort()
            .at(-1)}`
        : '';
      if (fields.length > 0)
        gaps.push({ cluster, kind, fields, message: `the log lacks ${fields.join(', ')} of ${where}${when}` });
    }
  return gaps;
}
