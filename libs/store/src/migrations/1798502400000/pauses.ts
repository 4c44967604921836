import { view } from '../1798156800000/view.js';

/** Format 1 had one pause for each `cluster` and `policy`. Its id follows from them, so its old records can be matched. */
export const ID_OF_SCOPE = `'pause-' || left(encode(sha256(convert_to(policy || '/' || cluster, 'UTF8')), 'hex'), 8)`;

const STACKING = `
alter table pauses drop constraint pauses_pkey, add column id text, add column name text, add column until timestamptz;
update pauses set id = ${ID_OF_SCOPE};
alter table pauses add primary key (id);`;

const VIEW = view(
  'gleaner_pauses',
  'Each pause in force.',
  {
    pause: ['x.id', "The pause's id"],
    name: ['x.name', 'The name that it was given'],
    cluster: [`nullif(x.cluster, '')`, 'Null when it holds every cluster'],
    policy: [`nullif(x.policy, '')`, 'Null when it holds every policy'],
    actor: ['x.actor', 'A person, or gleaner'],
    reason: ['x.reason', 'What they gave as the reason'],
    since: ['x.time', 'When it began'],
    until: ['x.until', 'When it ends by itself; null when it waits for a resume'],
  },
  'pauses x',
);

// From the log, which keeps rejections through pruning. The trail does not.
const REJECTIONS = `
alter table plans add column rejection jsonb;
update plans p set rejection = jsonb_strip_nulls(jsonb_build_object(
    'actor', e.data -> 'actor', 'reason', e.data -> 'reason',
    'time', to_char(e.time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')))
  from (
    select distinct on (data ->> 'plan') time, data from events
    where uid is null and type = 'plan.rejected' order by data ->> 'plan', id desc
  ) e
  where p.id = e.data ->> 'plan' and p.state = 'Rejected';`;

export const PAUSES = STACKING + VIEW + REJECTIONS;
