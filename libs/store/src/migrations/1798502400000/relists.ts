export const RELISTS = `
-- Heartbeats count only once a batch of events has shown that these offsets are not those of an old copy.
alter table offsets add column checked boolean not null default false;
alter table offsets alter column checked set default true;

-- "digest" is that of the stream's live objects, which intake keeps up. Null means that it is unknown.
alter table streams add column digest text, add column relist_asks smallint not null default 0;
alter table streams rename column relist_asked_at to relist_after;
-- Most messages change no indexed column, and find room on the row's page.
alter table streams set (fillfactor = 80);
-- Each of these has a condition, or Postgres might walk a whole cluster by it to find one stream.
create index streams_of_watcher on streams (cluster, watcher) where phase <> 'stopped';
create index streams_to_hand_over on streams (cluster, watcher, coalesce(relist_after, '-infinity')) where watcher <> '';
create index streams_to_relist on streams (cluster, coalesce(relist_after, '-infinity')) where phase = 'broken' or relist_wanted;

-- Whatever else changes a live object, a rebuild or a person, makes the digest unknown.
create function forget_digest() returns trigger language plpgsql as $$
begin
  if tg_op = 'TRUNCATE' then
    update streams set digest = null;
  else
    update streams set digest = null where cluster = old.cluster and kind = old.kind and digest is not null;
  end if;
  return null;
end $$;
create trigger forget_digest_on_update after update of snapshot, paths, lived_until on objects for each row
  when (current_setting('gleaner.intake', true) is distinct from 'on' and (old.lived_until is null or new.lived_until is null))
  execute function forget_digest();
create trigger forget_digest_on_delete after delete on objects for each row when (old.lived_until is null)
  execute function forget_digest();
create trigger forget_digest_on_truncate after truncate on objects execute function forget_digest();`;
