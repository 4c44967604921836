// SQL for choosing a restore's items among the backups.

/** An intent `i` without a version was never sent, or only records that its object went with another. */
export const SETTLED = `i.state in ('Deleted', 'AlreadyGone') and i.version is not null`;

/** What an item takes over from its backup. */
export const COPIED = 'plan_id, target_uid, uid, name_hash, cluster, kind, namespace, name, parents';

/** Of several backups under one name, the latest counts. In a tie, it is the one that Gleaner deleted directly. */
export const ONE_FOR_EACH_NAME = {
  select: 'select distinct on (cluster, kind, namespace, name)',
  order: 'order by cluster, kind, namespace, name, time desc, uid <> target_uid',
};
