export const SESSIONS = `
create table sessions (digest text primary key, actor text not null, groups jsonb not null, expires_at timestamptz not null);
create index sessions_by_end on sessions (expires_at);`;
