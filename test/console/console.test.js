// The parts share one session, and run in this order. The first needs an empty record, and the last stops the servers.
import { closeSession, faults, openSession } from './session.js';
import './first-visit.part.js';
import './object.part.js';
import './overview.part.js';
import './plans.part.js';
import './findings.part.js';
import './audit.part.js';
import './policies.part.js';
import './deciding.part.js';
import './sign-in.part.js';
import './scopes.part.js';
import './restore.part.js';
import './who.part.js';
import './shell.part.js';
import './search.part.js';
import './outages.part.js';

beforeAll(openSession);
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(closeSession);
