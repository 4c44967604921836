import { type Definition, databaseCa, dataDir, setting } from '#options';
import { output } from '../../options.js';

export const migrateCommand: Definition = {
  usage: 'migrate',
  description: 'move a data folder into Postgres, with its history, audit trail and backups',
  options: [
    setting(
      '--to <url>',
      'an empty database, as postgres://USER@HOST/DATABASE?sslmode=MODE; the password is GLEANER_DATABASE_PASSWORD',
    ).makeOptionMandatory(),
    databaseCa(),
    dataDir(),
    output(),
  ],
  load: async () => (await import('./action.js')).migrate,
};
