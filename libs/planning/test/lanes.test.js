import { message } from '#contracts';
import { until } from '../../../test/lab/waiting.js';
import { Lanes } from '../src/intake/lanes.js';

const batchOf = (name, objects) => ({
  name,
  messages: [message('dev.gleaner.list.page', 0, { cluster: name, objects: Array(objects).fill({}) })],
});

test('small batches share a transaction, and wait neither for large ones nor for one that is stuck', async () => {
  const transactions = [];
  const lanes = new Lanes(
    (batches) =>
      new Promise((resolve) =>
        transactions.push({ names: batches.map(({ name }) => name).join('+'), commit: () => resolve(batches) }),
      ),
  );
  const names = () => transactions.map((each) => each.names);
  const taken = Object.entries({ A: 2000, B: 2000, C: 2000, a: 1, b: 1 }).map(([name, objects]) =>
    lanes.take(batchOf(name, objects)),
  );
  await until('the transactions', () => transactions.length === 3);
  expect(names()).toEqual(['A', 'B', 'a+b']);

  taken.push(lanes.take(batchOf('c', 1)), lanes.take(batchOf('d', 1)));
  await until('the next small ones', () => transactions.length === 4);
  for (const { commit } of transactions) commit();
  await until('the last large one', () => transactions.length === 5);
  transactions[4].commit();
  expect(names().slice(3)).toEqual(['c+d', 'C']);
  expect((await Promise.all(taken)).map(({ name }) => name).join('')).toBe('ABCabcd');
});
