// Deleting dependents, beside Kubernetes' own collector.
import { cascade, delays } from '../cascades.js';
import { builtInCollector, gleaner } from '../collectors.js';
import { figure, median } from '../figures.js';

const against = 'the built-in collector';
const NAMES = { embedded: 'embedded', fleet: 'on Kafka and Postgres' };

export default async function* ({ rounds, sized, say }) {
  const sides = {
    builtIn: await builtInCollector(),
    embedded: await gleaner('embedded'),
    fleet: await gleaner('fleet'),
  };

  /** The sides take turns in each round, so that a drift of the machine hits all alike. */
  async function measure(what, work) {
    const results = { builtIn: [], embedded: [], fleet: [] };
    for (let round = 1; round <= rounds; round++) {
      say(`${what}, round ${round}`);
      for (const [name, side] of Object.entries(sides)) results[name].push(await work(side));
    }
    return results;
  }
  function* compared(what, unit, results, read, targets) {
    for (const [side, name] of Object.entries(NAMES)) {
      const [values, baseline] = [results[side].map(read), results.builtIn.map(read)];
      yield figure(`${what}, ${name}`, { unit, values, baseline, against, ...targets[side] });
    }
  }
  const rateOf = ({ rate }) => rate;

  say('warming up');
  for (const side of Object.values(sides)) await cascade(side, sized(100), 10);

  const size = sized(5000);
  const large = await measure('one large cascade', (side) => cascade(side, 1, size));
  yield* compared(`One owner with ${size} ConfigMaps`, 'a second', large, rateOf, {
    embedded: { atLeast: 1 },
    fleet: { atLeast: 0.9 },
  });
  yield* compared('The same, until all is recorded', 'a second', large, ({ restRate }) => restRate, {});
  for (const [side, name] of Object.entries(NAMES)) {
    const values = large[side].map(({ calls }) => calls);
    yield figure(`API calls in that cascade, ${name}`, { unit: 'for each deletion', values, atMost: 1.1 });
  }

  const single = await measure('single dependents', (side) => delays(side, Math.max(5, sized(40))));
  yield* compared('Delay for one dependent', 'ms', single, median, { embedded: { atMost: 3 }, fleet: { atMost: 4 } });

  const owners = sized(1000);
  const many = await measure('many small cascades', (side) => cascade(side, owners, 5));
  yield* compared(`${owners} owners with 5 each`, 'a second', many, rateOf, { embedded: { atLeast: 0.7 } });
}
