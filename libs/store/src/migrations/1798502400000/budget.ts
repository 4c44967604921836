// `object_count` is `weight` without the contents. `weighed` is the count at which `budget.percent` was last checked.
export const BUDGET = `
alter table plans add column object_count integer not null default 0, add column weighed integer;
update plans p set object_count = (
    select count(*) from plan_items where plan_id = p.id and state in ('Pending', 'Deleted', 'AlreadyGone'))
  where weight > 0;`;
