import { traceDeletions } from '../bench/lone-deletions.js';
import { countOf } from '../bench/tap.js';
import { closeAll } from '../lab/index.js';

afterAll(closeAll);

test("at most 35 statements lie between an owner's event and the DELETE", async () => {
  const traces = (await traceDeletions('embedded', 6)).map(({ lines }) => lines);
  // A timer can only add to a count.
  const fewest = (stage) =>
    Math.min(...traces.map((lines) => countOf(lines.filter((line) => !stage || line.stage === stage)).statements));
  expect(fewest('executor')).toBe(9);
  expect(fewest()).toBeLessThanOrEqual(35);
});
