import type { Sql } from '../db/database.js';
import { SILENT_AFTER_SECONDS } from './blindness.js';
import { ALIVE, type Relist } from './watchers.js';

/** The wait doubles with each request, since a planner that lags would get no answer sooner. */
const ASK_AGAIN = `least(10 * 2 ^ s.relist_asks, 300) * interval '1 second'`;
const MOST_STREAMS = 5000;
/** Every watcher reads every request, and Kafka keeps the last for each kind. So many kinds share one. */
const STREAMS_A_REQUEST = { from: 10, to: 300 };

export type Wanted = Required<Omit<Relist, 'streams'>>;

export function requestsFor(wanted: readonly Wanted[]): Relist[] {
  const byWatcher = new Map<string, Wanted[]>();
  for (const each of wanted) {
    const key = `${each.watcher}/${each.cluster}`;
    (byWatcher.get(key) ?? byWatcher.set(key, []).get(key))?.push(each);
  }
  const { from, to } = STREAMS_A_REQUEST;
  return [...byWatcher.values()].flatMap((own): Relist[] => {
    if (own.length < from) return own;
    const { cluster, watcher } = own[0] as Wanted;
    const streams = own.map(({ kind, epochs }) => ({ kind, epochs }));
    const parts = Array.from({ length: Math.ceil(own.length / to) }, (_, i) => streams.slice(i * to, (i + 1) * to));
    return parts.map((part) => ({ cluster, watcher, streams: part }));
  });
}

const DUE = `coalesce(s.relist_after, '-infinity') <= $1::timestamptz`;

/** Each cluster and watcher that has streams, with one look-up for each. `watcher <> ''` selects the index. */
const FOLLOWED = `
  (select cluster, watcher from streams where watcher <> '' order by cluster, watcher limit 1)
  union all
  select s.* from followed f, lateral (
    select cluster, watcher from streams
    where watcher <> '' and (cluster, watcher) > (f.cluster, f.watcher) order by cluster, watcher limit 1) s`;

/**
 * The streams to list again: those that lost messages or are in doubt, and those whose watcher fell silent while another
 * went on. Both watchers' heartbeats share a partition, so Kafka's lag cannot make one look silent. Stopped streams are
 * among the latter, since the watcher that is left may be watching one in an epoch that the planner has passed.
 */
export async function takeRelists(sql: Sql): Promise<Relist[]> {
  const wanted = await sql.rows<Wanted>(
    `with recursive followed as (${FOLLOWED}),
     alive as materialized (
       select w.cluster, w.id, w.heard_at - interval '${SILENT_AFTER_SECONDS / 2} seconds' as lately
       from ${ALIVE} w join clusters c on c.name = w.cluster where not c.retired
     ), left_behind as (
       select s.cluster, s.kind, a.id as watcher
       from followed f join alive a on a.cluster = f.cluster and a.id <> f.watcher
       left join watchers own on own.cluster = f.cluster and own.id = f.watcher,
       lateral (
         select cluster, kind from streams s
         where (own.heard_at < a.lately) is not false and cluster = f.cluster and watcher = f.watcher and watcher <> ''
           and ${DUE} and coalesce(own.heard_at, s.heard_at) < a.lately offset 0) s
       limit ${MOST_STREAMS}
     ), in_doubt as (
       select s.* from alive a, lateral (
         select cluster, kind, watcher from streams s
         where cluster = a.cluster and (phase = 'broken' or relist_wanted) and ${DUE} and phase <> 'stopped' offset 0) s
       limit ${MOST_STREAMS}
     ), wanted as (
       select distinct on (cluster, kind) * from (select *, 1 as rank from left_behind union all select *, 2 from in_doubt) w
       order by cluster, kind, rank
     ), taken as materialized (
       select w.* from wanted w, lateral (
         select from streams s where cluster = w.cluster and kind = w.kind and ${DUE} for update skip locked) s
     )
     update streams s set relist_after = $1::timestamptz + ${ASK_AGAIN}, relist_asks = least(s.relist_asks + 1, 10)
     from taken where s.cluster = any(array(select cluster from taken)) and s.cluster = taken.cluster and s.kind = taken.kind
     returning s.cluster, s.kind, taken.watcher, s.past_epochs || s.epoch as epochs`,
    await sql.timestamp(),
  );
  return requestsFor(wanted);
}
