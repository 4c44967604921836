import { closeAll, sleep } from '../lab/index.js';
import { SHORT_LIVED_ENV } from '../lab/short-lived.js';
import { TEAM } from '../support/fixtures.js';
import { gleaner } from './collectors.js';
import { openTap } from './tap.js';

const PAUSE_BETWEEN_OWNERS_MS = 100;

/** Deletes owners one after another. For each, it gives what Gleaner sent up to the DELETE of its one dependent. */
export async function traceDeletions(wiring, count) {
  const tap = openTap(SHORT_LIVED_ENV.NODE_OPTIONS);
  const { cluster, tie, ready, check } = await gleaner(wiring, tap.env);
  const [teams, traces] = [[], []];
  for (let i = 0; i < count; i++) {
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
  return traces;
}
