import { type Snapshot, iso } from '#contracts';
import type { HistoryQuery, Version } from '#ownership';
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';

export type EventType =
  | `object.${'created' | 'relabeled' | 'changed' | 'reread' | 'deleted'}`
  | `stream.${'listed' | 'blind' | 'stopped'}`
  | `cluster.${'catalogue' | 'fingerprint' | 'accepted' | 'retired'}`
  | 'policies.changed'
  | 'windows.changed'
  | 'deletion.refused'
  | `plan.${'approved' | 'rejected' | 'snoozed'}`
  | 'paused'
  | 'resumed';

/** One entry of the log from which verdicts can be rebuilt. docs/reference/formats.md gives each type's `data`. */
export interface LogEvent {
  readonly type: EventType;
  readonly time: number;
  readonly cluster?: string;
  readonly kind?: string;
  readonly uid?: string;
  readonly data: object;
}

export const insertEvents = (parameter: string): string =>
  `insert into events (time, type, cluster, kind, uid, data)
   select * from jsonb_to_recordset(${parameter}::text::jsonb)
     as e(time timestamptz, type text, cluster text, kind text, uid text, data jsonb)`;

/** The parameter of `insertEvents`. */
export const eventsIn = (events: readonly LogEvent[]): string =>
  json(events.map((event) => ({ ...event, time: iso(event.time) })));

export async function appendEvents(sql: Sql, events: readonly LogEvent[]): Promise<void> {
  if (events.length > 0) await sql.send(insertEvents('$1'), eventsIn(events));
}

/** Each object's versions since it was last created, oldest first. */
export async function readVersions(sql: Sql, queries: readonly HistoryQuery[]): Promise<Version[][]> {
  const answers = queries.map((): Version[] => []);
  if (queries.length === 0) return answers;
  const rows = await sql.rows<{
    i: number;
    type: EventType;
    data: { object: Snapshot; since: string; paths?: string[] };
  }>(
    `select q.i, e.type, e.data
     from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, uid text),
     lateral (
       select id, type, data from events
       where uid = q.uid and cluster = q.cluster and kind = q.kind and type like 'object.%' and type <> 'object.deleted'
       order by id
     ) e
     order by e.id`,
    json(queries.map((query, i) => ({ ...query, i }))),
  );
  for (const { i, type, data } of rows) {
    if (type === 'object.created') answers[i] = [];
    answers[i]?.push({ object: data.object, since: Date.parse(data.since), paths: data.paths ?? [] });
  }
  return answers;
}
