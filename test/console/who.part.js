import { TEAM } from '../support/fixtures.js';
import { auditEvent } from '../support/kube-audit.js';
import { shows } from './browser.js';
import { HOSTILE, hub, main, objectView, stage, visit } from './session.js';

test("an object's page says how to get audit events, and then who deleted it", async () => {
  const team = await hub.make(TEAM, 'blamed');
  await stage.caughtUp();
  await hub.remove(team);
  await stage.caughtUp();
  await visit(objectView(team));
  await shows(main(), /Who deleted No audit event shows .* gleaner kube-audit import FILE --cluster hub/);

  const { goneAt } = (await stage.request('/api/v1/why?kind=team&name=blamed')).body.lifecycle;
  const ref = { apiGroup: 'example.com', resource: 'teams', name: team.name };
  const items = [auditEvent(HOSTILE, 'delete', ref, Date.parse(goneAt), { uid: team.uid })];
  await stage.request('/api/v1/kube-audit/hub', { body: { items } });
  await shows(main(), `Who deleted It was deleted by ${HOSTILE}.`);
  await shows(main(), `By ${HOSTILE}, using kubectl/v1.35.0`);
});
