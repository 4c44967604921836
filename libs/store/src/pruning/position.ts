// How far pruning has come. It is one row, whose lock also keeps two pruners from taking the same step.
import type { Sql } from '../db/database.js';
import { millis } from '../db/values.js';

/** A reader of the log holds the pruning of unlinked history off for this long, and renews the hold halfway. */
const HOLD_MS = 120_000;
/** A clock that ran ahead has dated what is further ahead than this. */
const AHEAD_MS = 60_000;

export interface Position {
  /** The last event that each retention has passed. */
  readonly logAfter: number;
  readonly unlinkedAfter: number;
  /** The last event from before the upgrade that brought `--keep-unlinked`, and when that was. */
  readonly upgradedAfter: number;
  readonly upgradedAt: number | null;
  /** How many unlinked objects have been pruned in all. */
  readonly unlinkedCount: number;
  /** Since when readers have held pruning off, if they do. */
  readonly heldSince: number | null;
}

const START: Position = {
  logAfter: 0,
  unlinkedAfter: 0,
  upgradedAfter: 0,
  upgradedAt: null,
  unlinkedCount: 0,
  heldSince: null,
};

const POSITION = `select log_after::float8 as "logAfter", unlinked_after::float8 as "unlinkedAfter",
    upgraded_after::float8 as "upgradedAfter", ${millis('upgraded_at')}::float8 as "upgradedAt",
    unlinked_count::float8 as "unlinkedCount",
    case when held_until > $1::timestamptz and held_since <= $1::timestamptz then ${millis('held_since')}::float8 end as "heldSince"
  from pruning`;

export async function readPosition(sql: Sql): Promise<Position> {
  return (await sql.unscoped.rows<Position>(POSITION, await sql.timestamp()))[0] ?? START;
}

export async function lockPosition(sql: Sql): Promise<Position> {
  await sql.send('insert into pruning default values on conflict do nothing');
  return (await sql.rows<Position>(`${POSITION} for update`, await sql.timestamp()))[0] ?? START;
}

/**
 * For a reader that takes the log in several transactions, and could otherwise see an object's creation and miss its
 * deletion. Call it before each page, and before any lock. If `unlinkedCount` then moves, the hold was overridden.
 */
export async function holdPruning(sql: Sql): Promise<void> {
  await sql.unscoped.rows(
    `update pruning set held_since = case when held_until > $1::timestamptz then held_since else $1::timestamptz end,
       held_until = $2::timestamptz
     where coalesce(held_until, '-infinity') not between $3::timestamptz and $2::timestamptz`,
    await sql.timestamp(),
    await sql.timestamp(HOLD_MS),
    await sql.timestamp(HOLD_MS / 2),
  );
}

export interface Passed {
  readonly id: number;
  readonly type: string;
  readonly cluster: string | null;
  readonly kind: string | null;
  readonly uid: string | null;
}

/** The events after an id, up to the first that was recorded since a time. */
export async function readPassed(sql: Sql, after: number, time: string, limit: number): Promise<Passed[]> {
  const next = (count: number): Promise<(Passed & { isYoung: boolean })[]> =>
    sql.timestamp(AHEAD_MS).then((ahead) =>
      sql.rows(
        `select e.id::float8 as id, type, cluster, kind, uid, recorded_at between $2::timestamptz and $3::timestamptz as "isYoung"
         from events e where e.id > $1 order by e.id limit $4`,
        ...[after, time, ahead, count],
      ),
    );
  if ((await next(1)).every(({ isYoung }) => isYoung)) return [];
  const events = await next(limit);
  const young = events.findIndex(({ isYoung }) => isYoung);
  return young < 0 ? events : events.slice(0, young);
}

/** When the oldest event that `--keep-events` has not passed was recorded. */
export async function readOldestUnpassed(sql: Sql): Promise<number | undefined> {
  const [row] = await sql.rows<{ time: Date }>(
    'select recorded_at as time from events where id > $1 order by id limit 1',
    (await readPosition(sql)).logAfter,
  );
  return row?.time.getTime();
}

/** The time before which deleted objects that no policy linked may have been pruned, if any were. */
export async function readUnlinkedStart(sql: Sql): Promise<string | undefined> {
  const [row] = await sql.unscoped.rows<{ time: Date | null }>('select unlinked_before as time from pruning');
  return row?.time?.toISOString();
}
