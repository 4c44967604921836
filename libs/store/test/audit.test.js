import { appendAudit, listAudit, openInMemory, verifyAudit } from '#store';

let database;
const run = (text) => database.read((sql) => sql.rows(text));
const append = (...entries) => database.transaction((sql) => appendAudit(sql, entries));
const entry = (more) => ({ actor: 'ada', action: 'Pause', outcome: 'Done', ...more });
const tamper = (text) => run(`alter table audit disable trigger all; ${text}; alter table audit enable trigger all`);

beforeAll(async () => void (database = await openInMemory()));
afterAll(() => database.close());
beforeEach(async () => {
  await tamper(`delete from audit; update audit_head set id = 0, hash = repeat('0', 64)`);
  await append(entry({ reason: 'one' }), entry({ reason: 'two' }));
  await append(entry({ reason: 'a NUL \u0000, half a pair \ud800 and a backslash \\u0000' }));
});

test('the chain verifies, with text that Postgres cannot hold replaced before it is hashed', async () => {
  const { items } = await database.read((sql) => listAudit(sql, {}));
  expect(items[2].reason).toBe('a NUL \ufffd, half a pair \ufffd and a backslash \\u0000');
  expect(await verifyAudit(database)).toEqual({ intact: true, records: 3, head: items[2].hash });
  expect((await verifyAudit(database, items[0].hash)).intact).toBe(true);
  expect((await verifyAudit(database, 'f'.repeat(64))).problem.message).toMatch(/anchor/);
});

test.each(['update audit set hash = hash', 'delete from audit', 'truncate audit'])(
  'Postgres refuses: %s',
  async (text) => {
    await expect(run(text)).rejects.toThrow(/append-only/);
  },
);

test.each([
  [`update audit set record = record || '{"actor": "eve"}' where id = 2`, 'record 2 was changed'],
  [`update audit set time = time - interval '1 day' where id = 1`, 'record 1 was changed'],
  ['delete from audit where id = 2', 'record 2 was removed'],
  ['delete from audit where id = 3', 'record 3 and all after it were removed'],
  [
    'insert into audit (id, time, record, hash) select 4, time, record, hash from audit where id = 1',
    'record 4 was inserted',
  ],
  [
    'insert into audit (id, time, record, hash) select -1, time, record, hash from audit where id = 1',
    'record -1 was inserted',
  ],
])('verifying finds: %s', async (text, message) => {
  await tamper(text);
  expect(await verifyAudit(database)).toMatchObject({ intact: false, problem: { message } });
});

test('a transaction that rolls back takes nothing of an overlapping one with it', async () => {
  const failing = database.transaction(async (sql) => {
    await appendAudit(sql, [entry({ reason: 'rolled back' })]);
    throw new Error('stop');
  });
  await Promise.all([expect(failing).rejects.toThrow('stop'), append(entry({ reason: 'kept' }))]);
  const { items } = await database.read((sql) => listAudit(sql, { cursor: '3' }));
  expect(items.map(({ id, reason }) => [id, reason])).toEqual([[4, 'kept']]);
});

test("a filter's text is only text", async () => {
  await append(entry({ actor: "x' or '1'='1 ? $1" }));
  const { items } = await database.read((sql) => listAudit(sql, { actor: "x' or '1'='1 ? $1" }));
  expect(items.map(({ id }) => id)).toEqual([4]);
});
