// How much of Postgres an owned object takes, by the real planner on a real server.
import { openServer } from '#store';
import { ScriptedFleet } from '../../libs/planning/test/scripted-fleet.js';
import { APP } from '../../libs/ownership/test/world.js';
import { closeAll, startPostgres } from '../lab/index.js';

const [OWNERS, EACH] = [200, 100];

const marksOf = (app) => ({
  labels: {
    app,
    'app.kubernetes.io/name': 'storefront',
    'app.kubernetes.io/instance': app,
    'app.kubernetes.io/managed-by': 'Helm',
  },
  annotations: { 'meta.helm.sh/release-name': app, 'meta.helm.sh/release-namespace': 'shop' },
});

const database = await openServer((await startPostgres()).url);
try {
  const fleet = await ScriptedFleet.start(database, {});
  const bytes = async () => Number((await fleet.sql('select pg_database_size(current_database()) as size'))[0].size);
  const things = [];
  async function measure(what, change) {
    const before = await bytes();
    for (let i = 0; i < OWNERS * EACH; i++) {
      change(i, `app-${Math.floor(i / EACH)}`);
      if (i % 1000 === 999) await fleet.plan();
      if (i % 5000 === 4999) await fleet.sql('vacuum analyze');
    }
    console.log(`${Math.round(((await bytes()) - before) / (OWNERS * EACH))} bytes for ${what}`);
  }
  await measure('an object, with its first event and its finding', (i, app) => {
    if (i % EACH === 0) fleet.add(APP, `shop/${app}`);
    things.push(fleet.add('ConfigMap', `shop/settings-${i}`, marksOf(app)));
  });
  await measure('a further event', (i, app) =>
    fleet.change(things[i], { labels: { ...marksOf(app).labels, version: '2' } }),
  );
} finally {
  await database.close();
  await closeAll();
}
