// The tables that know an object's name, as in `locate`. Each only gains rows, with rising ids, and no row is renamed.
import { codeOf } from '#contracts';
import type { Sql } from '../db/database.js';
import { lockIntake } from '../db/locks.js';
import { FINAL } from '../deletions/intents.js';

const LOCK_NOT_AVAILABLE = '55P03';

export interface Source {
  readonly name: string;
  /** Its rows, each with an `id`. */
  readonly rows: string;
  /** Of the row `r`: `cluster`, `kind`, `namespace`, `name` and `uid`. A row without a name is of no object. */
  readonly identity: string;
  /** What else a result says of `r`. It is null if this source is not the one to give the object. */
  readonly facts: string;
  /** How many rows it still has up to the id $1. It may stop counting at $2. */
  readonly left?: string;
  /** Ids are given out before the commit. After this, no row can appear below the highest. False: try again later. */
  readonly settle?: (sql: Sql) => Promise<unknown>;
}

const UNRECORDED = `not exists (select from objects where uid = o.uid and cluster || '' = o.cluster and kind = o.kind offset 0)`;

export const OBJECTS: Source = {
  name: 'objects',
  rows: 'select * from objects',
  identity: 'r.cluster, r.kind, r.namespace, r.name, r.uid',
  facts: `select r.snapshot #>> '{metadata,creationTimestamp}' as created, r.gone_at as gone, case
    when r.forgotten and r.deletion is null then 'Forgotten' when r.gone_at is not null then 'Gone'
    when r.snapshot -> 'metadata' ? 'deletionTimestamp' then 'Terminating' else 'Live' end as state`,
  settle: lockIntake,
};

/** It outlasts the log. Its records commit in the order of their ids, and only its start is ever removed. */
const TRAIL: Source = {
  name: 'audit',
  rows: 'select * from audit',
  identity: `r.cluster, r.record #>> '{object,kind}' as kind, coalesce(r.record #>> '{object,namespace}', '') as namespace,
    r.name, r.record #>> '{object,uid}' as uid`,
  facts: `select null as created, r.time as gone, 'Gone' as state where r.record ->> 'outcome' in ${FINAL} and ${UNRECORDED}`,
  left: 'select least($1::bigint - min(id) + 1, $2) as count from audit',
};

/** What went with a container. One that has a record of its own in the trail is given by that. */
const CONTENTS: Source = {
  name: 'backups',
  rows: 'select backup_id as id, cluster, kind, namespace, name, uid, plan_id, target_uid from backups where uid <> target_uid',
  identity: 'r.cluster, r.kind, r.namespace, r.name, r.uid',
  facts: `select null as created, i.time as gone, 'Gone' as state from intents i
    where i.uid = r.target_uid and i.cluster || '' = r.cluster and i.plan_id || '' = r.plan_id and i.state || '' in ${FINAL}
      and ${UNRECORDED} and not exists (
        select from intents where uid = r.uid and cluster || '' = r.cluster and state || '' in ${FINAL}
          and time >= coalesce((select time from audit_base), '-infinity') offset 0)`,
  // It never waits for the lock, since deletions would queue behind it.
  async settle(sql) {
    await sql.rows('savepoint settling');
    return sql.rows('lock table backups in share mode nowait').catch(async (error: unknown) => {
      if (codeOf(error) !== LOCK_NOT_AVAILABLE) throw error;
      await sql.rows('rollback to settling');
      return false;
    });
  },
};

export const SOURCES: readonly Source[] = [OBJECTS, TRAIL, CONTENTS];
