// Runs before each file of the `db` tier.
import { prepareInMemory } from './pglite.js';
import { closeAll } from './resources.js';

prepareInMemory();
afterAll(closeAll);
