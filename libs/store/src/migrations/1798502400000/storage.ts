/** Every step of the pipeline, and every decision, writes to one of these. */
const FENCED = ['offsets', 'watchers', 'events', 'dirty', 'plans', 'marks', 'intents', 'backups', 'restores', 'audit'];

export const STORAGE = `
-- A process that is older than the schema would judge and delete by older rules. Format 1 declares no migrations.
create function refuse_older_gleaner() returns trigger language plpgsql as $$
declare
  declared integer := nullif(current_setting('gleaner.migrations', true), '');
begin
  if declared is not null or current_setting('application_name') = 'gleaner' then
    if coalesce(declared, 1) < (select count(*) from gleaner_migrations) then
      raise 'the database was written by a newer Gleaner; upgrade this one' using errcode = 'object_not_in_prerequisite_state';
    end if;
  end if;
  return null;
end $$;
${FENCED.map(
  (table) =>
    `create trigger refuse_older_gleaner before insert or update or delete on ${table} execute function refuse_older_gleaner();`,
).join('\n')}

-- It is now the latest of all timestamps that were read, where it was that of the last message.
update offsets set last_time = greatest(last_time, (extract(epoch from now()) * 1000)::bigint);

alter table streams add column relist_wanted boolean not null default false;

create table watermark (only_row boolean primary key default true check (only_row), level bigint not null);`;
