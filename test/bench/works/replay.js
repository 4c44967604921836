// The peak memory of `gleaner replay` for a million events and for 100,000. It hardly varies, so there is one round.
import { deepStrictEqual } from 'node:assert';
import { exportText } from '../../../dist/apps/cli/src/commands/export/file.js';
import { figure } from '../figures.js';
import { ORPHANS, generatedLog } from '../generated-log.js';
import { meteredCommand } from '../metered-command.js';

const LOGS = { 'all live objects': false, 'nearly all churn': true };

async function replay(count, isChurn) {
  const input = exportText(generatedLog(count, isChurn));
  const { result, mebibytes, micros } = await meteredCommand(['replay', '--from', '-'], input);
  const { events, items, waiting, gaps, unknown } = result;
  deepStrictEqual([events, items.length, waiting, gaps, unknown], [count, ORPHANS, [], [], 0]);
  return { mebibytes, micros: micros / count };
}

export default async function* ({ sized, say }) {
  const [few, many] = [Math.max(1000, sized(100_000)), Math.max(1000, sized(1_000_000))];
  say(`replaying ${few} and ${many} events of each sort, the two sorts side by side`);
  const results = await Promise.all(
    Object.values(LOGS).map(async (isChurn) => [await replay(few, isChurn), await replay(many, isChurn)]),
  );
  for (const [i, name] of Object.keys(LOGS).entries()) {
    const [small, large] = results[i];
    const compared = (unit, field) => ({ unit, values: [large[field]], baseline: [small[field]], against: `${few}` });
    yield figure(`Peak memory of a replay of ${many} events, ${name}`, {
      ...compared('MiB', 'mebibytes'),
      atMost: 1.5,
    });
    yield figure(`Its CPU time for an event`, compared('µs', 'micros'));
  }
}
