// The statements between the deletion of an owner and the DELETE of its one dependent. `WIRING=fleet` runs one wiring.
import { figure } from '../figures.js';
import { traceDeletions } from '../lone-deletions.js';
import { countOf, timelineOf } from '../tap.js';

const NAMES = { embedded: 'embedded', fleet: 'on Kafka and Postgres' };
const STAGES = ['intake', 'planner', 'executor', 'other'];
const [WARM_UPS, OWNERS_A_ROUND] = [4, 7];

export default async function* ({ rounds, say }) {
  for (const [wiring, name] of Object.entries(NAMES)) {
    if (wiring !== (process.env.WIRING ?? wiring)) continue;
    // Whatever a timer sends meanwhile counts too, so the median stands for them all.
    const traces = (await traceDeletions(wiring, WARM_UPS + rounds * OWNERS_A_ROUND)).slice(WARM_UPS);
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
