const TABLES = `
create table audit (
  id bigint primary key,
  time timestamptz not null,
  record jsonb not null,
  hash text not null,
  cluster text generated always as (record ->> 'cluster') stored,
  name text generated always as (record #>> '{object,name}') stored,
  plan_id text generated always as (record ->> 'plan') stored
);
create index audit_by_time on audit (time);
create index audit_by_name on audit (left(name, 253), id) where name is not null;
create index audit_by_plan on audit (plan_id, id) where plan_id is not null;
create index audit_by_namespace on audit (
  left(case when record #>> '{object,kind}' = 'Namespace' then name else record #>> '{object,namespace}' end, 253), id);
-- A plan's records repeat their owners, so the pending list merges them cheaply. Each search reads it, so it is short.
create index audit_by_owner on audit using gin ((record -> 'owners') jsonb_path_ops) with (gin_pending_list_limit = 128);
create index audit_of_no_object on audit (plan_id, id) where name is null;
create index audit_prunes on audit (id) where record ->> 'action' = 'Prune';
create index audit_approvals on audit (plan_id, id) where record ->> 'action' = 'Approve';
create index audit_restores on audit ((record #>> '{object,uid}')) where record ->> 'action' = 'Restore';

create table audit_head (only_row boolean primary key default true check (only_row), id bigint not null, hash text not null);
insert into audit_head (id, hash) values (0, repeat('0', 64));

create table audit_base (
  only_row boolean primary key default true check (only_row),
  id bigint not null,
  hash text not null,
  time timestamptz not null
);`;

// The functions name their schema, so that a temporary table cannot stand in for the real one.
const GUARDS = `
create function refuse_audit_change() returns trigger language plpgsql as $$
  begin raise exception 'the audit trail is append-only'; end
$$;
create trigger audit_is_append_only before update or truncate on audit
  for each statement execute function refuse_audit_change();
create trigger audit_base_stays before delete or truncate on audit_base
  for each statement execute function refuse_audit_change();

create function check_audit_base() returns trigger language plpgsql as $$
  declare last jsonb;
  begin
    execute format('select record from %I.audit order by id desc limit 1', tg_table_schema) into last;
    if last @> jsonb_build_object('action', 'Prune', 'pruned', jsonb_build_object('id', new.id, 'hash', new.hash))
      and new.id > coalesce(old.id, 0) then return new;
    end if;
    raise exception 'the audit trail is append-only: its base moves only to where a new Prune record says';
  end
$$;
create trigger audit_base_is_recorded before insert or update on audit_base
  for each row execute function check_audit_base();

create function check_audit_prune() returns trigger language plpgsql as $$
  declare allowed boolean;
  begin
    execute format(
      'select b.id = (select max(id) from removed) and b.id < (select min(id) from %1$I.audit) from %1$I.audit_base b',
      tg_table_schema) into allowed;
    if allowed then return null; end if;
    raise exception 'the audit trail is append-only: only the start that a Prune record names can be removed';
  end
$$;
create trigger audit_loses_only_its_start after delete on audit referencing old table as removed
  for each statement execute function check_audit_prune();`;

export const AUDIT = TABLES + GUARDS;
