import { type AuditEntry, type ObjectRef, type Snapshot, iso } from '#contracts';
import type { Attempt, Life, EventData } from '#forensics';
import { isContainer } from '#ownership';
import type { Sql } from '../../db/database.js';
import { json } from '../../db/values.js';

const MOST_ATTEMPTS_READ = 20;

export type BareLife = Omit<Life, 'containers' | 'parents'> & {
  /** Its row in `objects`. */
  readonly id?: string;
  /** The containers in whose backups it is, and the object with which it went. */
  readonly backedUpWith: readonly ObjectRef[];
};

export const plainRef = ({ cluster, kind, namespace, name, uid }: ObjectRef): ObjectRef => ({
  cluster,
  kind,
  ...(namespace && { namespace }),
  name,
  uid,
});

export const keyOf = ({ cluster, uid }: { cluster: string; uid?: string }): string => JSON.stringify([cluster, uid]);

type Event = { id: number; time: string; type: string; data: EventData } | null;

interface Row {
  id: string | null;
  forgotten: boolean | null;
  goneAt: Date | null;
  orphaning: boolean | null;
  /** Only if all of its events were pruned. */
  kept: { object: Snapshot; paths: string[]; seenAt: string } | null;
  last: Event;
  version: Event;
  created: Event;
  first: Event;
  intent: { entry: AuditEntry; state: 'Deleted' | 'AlreadyGone'; plan: string; time: string; sent: boolean } | null;
  backups: (Life['backups'][number] & ObjectRef)[] | null;
}

const OF_OBJECT = `uid = q.uid and cluster = q.cluster and kind = q.kind`;
const event = (condition: string, order: 'asc' | 'desc'): string => `(
  select jsonb_build_object('id', id, 'time', time, 'type', type, 'data', data) from events
  where ${OF_OBJECT} and ${condition} and time + interval '0' <= $2::timestamptz order by id ${order} limit 1)`;
const SETTLED = `i.state || '' in ('Deleted', 'AlreadyGone')`;

const LIVES = `
  select o.id, o.forgotten, o.gone_at as "goneAt", (o.deletion ->> 'orphaning')::boolean as orphaning,
    case when o.id is not null and not exists (select from events where ${OF_OBJECT} and type like 'object.%' offset 0)
      then jsonb_build_object('object', o.snapshot, 'paths', o.paths, 'seenAt', o.since) end as kept,
    ${event(`type like 'object.%'`, 'desc')} as last,
    ${event(`type like 'object.%' and data ? 'object'`, 'desc')} as version,
    ${event(`type = 'object.created'`, 'desc')} as created,
    ${event(`type like 'object.%'`, 'asc')} as first,
    (select jsonb_build_object('entry', entry, 'state', state, 'plan', plan_id, 'time', time, 'sent', version is not null)
     from intents i where i.uid = q.uid and i.cluster || '' = q.cluster and ${SETTLED} and i.time <= $2::timestamptz) as intent,
    (select jsonb_agg(jsonb_build_object(
       'plan', b.plan_id, 'target', b.target_uid, 'restorable', ${SETTLED} and i.time <= $2::timestamptz,
       'cluster', t.cluster, 'kind', t.kind, 'name', t.name, 'uid', t.uid))
     from (
       select plan_id, q.uid as target_uid from intents where uid = q.uid and cluster || '' = q.cluster
       union all
       select plan_id, target_uid from backups
       where left(name, 253) = left(q.name, 253) and uid <> target_uid and uid || '' = q.uid and cluster = q.cluster
     ) b,
     lateral (select * from intents where uid = b.target_uid and cluster || '' = q.cluster and plan_id || '' = b.plan_id offset 0) i,
     lateral (select cluster, kind, name, uid from backups
       where plan_id = b.plan_id and target_uid = b.target_uid and uid = b.target_uid offset 0) t) as backups
  from jsonb_to_recordset($1::text::jsonb) as q(i integer, cluster text, kind text, name text, uid text)
  left join lateral (select * from objects where uid = q.uid and cluster || '' = q.cluster and kind = q.kind offset 0) o on true
  order by q.i`;

/** One pass over each name's records, however many incarnations it has had. */
async function readAttempts(sql: Sql, objects: readonly ObjectRef[], until: string): Promise<Map<string, Attempt[]>> {
  const rows = await sql.rows<{ record: Attempt & { object: ObjectRef } }>(
    `select record from (
       select a.id, a.record, row_number() over (partition by a.cluster, a.uid order by a.id desc) as age
       from unnest($1::text[]) as q(name), lateral (
         select id, cluster, record, record #>> '{object,uid}' as uid, time from audit
         where left(name, 253) = left(q.name, 253) and name = q.name offset 0) a
       where a.uid = any($2::text[]) and a.time <= $3::timestamptz
         and a.record ->> 'action' = 'Delete' and a.record ->> 'outcome' <> 'Failed' and not a.record ? 'takenWith'
     ) each where age <= ${MOST_ATTEMPTS_READ} order by id`,
    [...new Set(objects.map(({ name }) => name))],
    objects.map(({ uid }) => uid),
    until,
  );
  const attempts = new Map(objects.map((object): [string, Attempt[]] => [keyOf(object), []]));
  for (const { record } of rows) attempts.get(keyOf(record.object))?.push(record);
  return attempts;
}

function versionIn({ version, kept }: Row): Life['version'] {
  if (kept) return { ...kept, seenAt: Date.parse(kept.seenAt) };
  if (!version?.data.object) return undefined;
  return { object: version.data.object, paths: version.data.paths ?? [], seenAt: Date.parse(version.time) };
}

function toLife(object: ObjectRef, row: Row, attempts: readonly Attempt[], at: number): BareLife {
  const { last, created, first } = row;
  const takenWith = row.intent?.entry.takenWith;
  const intent = takenWith ? undefined : row.intent;
  const ended = row.goneAt && +row.goneAt <= at ? +row.goneAt : undefined;
  let gone: Life['gone'] = row.kept && !row.forgotten && ended !== undefined ? { at: ended } : undefined;
  if (last?.type === 'object.deleted') {
    const { via, livedUntil } = last.data;
    gone = { at: Date.parse(last.time), via, after: livedUntil === undefined ? undefined : Date.parse(livedUntil) };
  }
  const version = versionIn(row);
  const backups = row.backups ?? [];
  return {
    object,
    id: row.id ?? undefined,
    version,
    firstSeenAt: first?.type === 'object.created' ? Date.parse(first.time) : undefined,
    reappearedAt: created && created.id !== first?.id ? Date.parse(created.time) : undefined,
    gone,
    forgottenAt: row.forgotten && !gone ? ended : undefined,
    orphaning: Boolean(row.orphaning && (gone ?? version?.object.metadata.deletionTimestamp)),
    attempts,
    takenWith,
    intent: intent
      ? { ...intent.entry, outcome: intent.state, plan: intent.plan, time: intent.time, sent: intent.sent }
      : undefined,
    backups: backups.map(({ plan, target, restorable }) => ({ plan, target, restorable })),
    backedUpWith: [
      ...backups.filter(({ kind, target }) => target !== object.uid && isContainer(kind)),
      ...(takenWith ? [takenWith] : []),
    ].map(plainRef),
  };
}

/** What was recorded of each object at a time, in their order. */
export async function readBareLives(sql: Sql, objects: readonly ObjectRef[], at?: number): Promise<BareLife[]> {
  if (objects.length === 0) return [];
  const [refs, until] = [objects.map(plainRef), iso(at) ?? 'infinity'];
  const rows = await sql.rows<Row>(LIVES, json(refs.map((object, i) => ({ ...object, i }))), until);
  const attempts = await readAttempts(sql, refs, until);
  return refs.map((object, i) => toLife(object, rows[i] as Row, attempts.get(keyOf(object)) ?? [], at ?? Infinity));
}
