// The delay for one dependent, and the time that `pause` takes, beside readers and alone.
import { sleep } from '../../lab/index.js';
import { TEAM, makeMany } from '../../support/fixtures.js';
import { cascade, delays } from '../cascades.js';
import { gleaner } from '../collectors.js';
import { figure, median } from '../figures.js';
import { startReaders } from '../readers.js';

const NAMES = { embedded: 'embedded', fleet: 'on Kafka and Postgres' };
const SAMPLES = 15;
const against = 'no readers';

/** By what they do: how many clients there are, and what each asks for again and again. */
const READERS = {
  '200 clients that export the trail': [200, 'GET', 'audit/export?format=ndjson'],
  '200 clients that list findings': [200, 'GET', 'findings?all=true&limit=1000'],
  '8 clients that forecast a large deletion': [8, 'GET', 'tree?kind=Team&name=large&ifDeleted=true'],
  '4 clients that replay the log': [4, 'POST', 'replay'],
};

async function pauseTimes({ stage }) {
  async function post(route, body) {
    const { status, body: reply } = await stage.request(`/api/v1/${route}`, { body });
    if (status !== 200) throw new Error(`${route} answered ${status}: ${reply.error}`);
  }
  const times = [];
  while (times.length < SAMPLES) {
    const start = performance.now();
    await post('pause', { reason: 'benchmark' });
    times.push(performance.now() - start);
    await post('resume', {});
    await sleep(50);
  }
  return times;
}

async function* measure(wiring, { sized, say }) {
  const side = await gleaner(wiring);
  const { cluster, stage } = side;
  const [records, dependents] = [sized(5000), sized(20_000)];
  say(`${NAMES[wiring]}: making a trail of ${records} records, and an owner of ${dependents} ConfigMaps`);
  await cascade(side, 1, Math.ceil(records / 2));
  await cluster.make(TEAM, 'large');
  await makeMany(dependents, (i) => cluster.make('ConfigMap', `large/map-${i}`, { labels: { team: 'large' } }));

  /** Readers start once the owners are in place, and stop before the deletions are checked. */
  async function beside(asking) {
    let [readers, pauses, served] = [];
    const beset = {
      ...side,
      async ready(owned) {
        await side.ready(dependents + owned);
        readers = asking && (await startReaders(stage, ...asking));
      },
      async check() {
        pauses = await pauseTimes(side);
        served = await readers?.stop();
        await side.ready(dependents);
      },
    };
    return { deletions: await delays(beset, SAMPLES), pauses, served };
  }

  // The first round meets what is left of the filling, such as a vacuum.
  await beside();
  const alone = await beside();
  for (const [who, asking] of Object.entries(READERS)) {
    const { served, ...times } = await beside(asking);
    say(`${who}: ${served.answered} answers, and ${served.refused} refusals with 429`);
    for (const [field, what] of Object.entries({ deletions: 'Delay for one dependent', pauses: '`pause`' })) {
      const [name, all] = [`${what} beside ${who}, ${NAMES[wiring]}`, times[field]];
      yield figure(name, { unit: 'ms', values: [median(all)], baseline: [median(alone[field])], against });
      yield figure(`The longest of ${SAMPLES}`, { unit: 'ms', values: [Math.max(...all)], atMost: 500 });
    }
  }
  await stage.stop();
}

export default async function* (context) {
  for (const wiring of Object.keys(NAMES)) yield* measure(wiring, context);
}
