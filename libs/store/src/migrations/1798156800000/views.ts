// The stable interface for people who query Postgres. Like all of a migration, it uses no code from outside.
import { DELETION_VIEWS } from './views-of-deletions.js';
import { OBJECT_VIEWS } from './views-of-objects.js';

export const VIEWS = [...OBJECT_VIEWS, ...DELETION_VIEWS].join('\n');
