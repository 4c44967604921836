/**
 * One row: what the policies in force are made from. `entries` are those of the planner's files and packs, `objects`
 * the cluster's last list, and `admissions` what was made of it, unless `unsettled`.
 */
export const POLICY_OBJECTS = `
create table policy_sources (
  one boolean primary key default true check (one),
  entries jsonb not null,
  packed text[] not null,
  cluster text,
  open_reading text,
  recent_readings text[] not null default '{}',
  objects jsonb not null default '[]',
  read_at timestamptz,
  problem text,
  unsettled boolean not null default false,
  admissions jsonb not null default '[]',
  settlements integer not null default 0
);
`;
