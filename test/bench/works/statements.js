// The statements between the deletion of an owner and the DELETE of its one dependent. `WIRING=fleet` runs one wiring.
import { closeAll, sleep } from '../../lab/index.js';
import { TEAM } from '../../support/fixtures.js';
import { gleaner } from '../collectors.js';
import { figure } from '../figures.js';
import { countOf, openTap, timelineOf } from '../tap.js';

const NAMES = { embedded: 'embedded', fleet: 'on Kafka and Postgres' };
const STAGES = ['intake', 'planner', 'executor', 'other'];
const [WARM_UPS, OWNERS_A_ROUND] = [4, 7];
const PAUSE_BETWEEN_OWNERS_MS = 100;

async function trace(wiring, count) {
  const tap = openTap();
  const { cluster, tie, ready, check } = await gleaner(wiring, tap.env);
  const [teams, traces] = [[], []];
  for (let i = 0; i < WARM_UPS + count; i++) {
    teams.push(await cluster.make(TEAM, `team-${i}`));
    await cluster.make('ConfigMap', `bench/map-${i}`, tie(teams[i]));
  }
  await ready(teams.length);
  for (const [i, team] of teams.entries()) {
    const from = tap.now();
    await cluster.remove(team);
    await sleep(PAUSE_BETWEEN_OWNERS_MS);
    traces.push({ from, lines: await tap.until(from, `/api/v1/namespaces/bench/configmaps/map-${i}`) });
  }
  await check(teams.length);
  await closeAll();
  return traces.slice(WARM_UPS);
}

export default async function* ({ rounds, say }) {
  for (const [wiring, name] of Object.entries(NAMES)) {
    if (wiring !== (process.env.WIRING ?? wiring)) continue;
    // Whatever a timer sends meanwhile counts too, so the median stands for them all.
    const traces = await trace(wiring, rounds * OWNERS_A_ROUND);
    const counts = traces.map(({ lines }) => countOf(lines));
    const size = ({ lines }) => countOf(lines).statements;
    const { lines, from } = traces.toSorted((a, b) => size(a) - size(b))[traces.length >> 1];
    say(`the median deletion, ${name}: when each was sent and how long it took, in ms`);
    for (const line of timelineOf(lines, from)) say(line);
    say(STAGES.map((stage) => `${stage} ${size({ lines: lines.filter((line) => line.stage === stage) })}`).join(', '));
    const what = `From an owner's event to the DELETE, ${name}`;
    yield figure(what, { unit: 'statements', values: counts.map(({ statements }) => statements), atMost: 35 });
    yield figure(what, { unit: 'transactions', values: counts.map(({ transactions }) => transactions) });
  }
}
