import type { Sighting } from '#forensics';
import { millis } from '../db/values.js';

/** Conditions on an event `e`. */
export const SHOWS_DELETION = `e.type like 'object.%' and (e.type = 'object.deleted' or e.data #> '{object,metadata}' ? 'deletionTimestamp')`;
/** A list shows the sum of any number of changes, at unknown times. */
export const SHOWS_RELABEL = `e.type = 'object.relabeled' and e.data ->> 'via' = 'watch'`;

const time = (text: string): string => millis(`(${text})::timestamptz`);
export const createdAt = (o: string): string => time(`${o}.snapshot #>> '{metadata,creationTimestamp}'`);

/** The event `e` of the object `o`, as a `Sighting`. */
export const SIGHTING = `jsonb_strip_nulls(jsonb_build_object(
  'seenAt', ${millis('e.time')}, 'via', e.data -> 'via', 'livedUntil', ${time(`e.data ->> 'livedUntil'`)},
  'stampedAt', ${time(`e.data #>> '{object,metadata,deletionTimestamp}'`)}, 'createdAt', ${createdAt('o')}))`;

export interface SightingRow {
  readonly i: number;
  readonly sighting: Sighting;
}

export const OF_OBJECT = `e.uid = o.uid and e.cluster = o.cluster and e.kind = o.kind`;
