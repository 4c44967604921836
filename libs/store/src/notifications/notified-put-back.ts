import type { NotifiedPutBack, RestoredObject } from '#contracts';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { ITS_NAMESPACE } from './places.js';

const MOST_OBJECTS_NAMED = 5;

/** With `namespaces`, it names and counts only the objects in those. */
export async function readNotifiedPutBack(
  sql: Sql,
  plan: string,
  namespaces?: readonly string[],
): Promise<NotifiedPutBack> {
  const rows = await sql.rows<RestoredObject & { counts: NotifiedPutBack['counts'] }>(
    `select o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, o.plan_id as plan, o.state, o.message,
       jsonb_build_object(
         'back', count(*) filter (where o.state in ('Restored', 'Exists')) over (),
         'pending', count(*) filter (where o.state = 'Pending') over (),
         'failed', count(*) filter (where o.state = 'Failed') over ()) as counts
     from restores r join restore_items o on o.restore_id = r.id
     where r.put_back and o.plan_id = $1 and o.state <> 'Skipped' and ($2::text[] is null or ${ITS_NAMESPACE} = any($2::text[]))
     order by o.state <> 'Failed', o.state <> 'Pending', o.uid <> o.target_uid, o.name limit ${MOST_OBJECTS_NAMED}`,
    plan,
    namespaces ?? null,
  );
  return {
    counts: rows[0]?.counts ?? { back: 0, pending: 0, failed: 0 },
    objects: rows.map(({ counts, ...object }) => present(object)),
  };
}
