export const RETENTION = `
-- Which planner does each job that only one needs to do.
create table leases (job text primary key, holder text not null, expires_at timestamptz not null) with (fillfactor = 50);`;
