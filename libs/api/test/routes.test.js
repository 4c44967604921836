import { Access } from '#api';
import { ROUTES, apiClient, requestFor } from '#contracts';
import { createLog } from '#runtime';
import { createApi } from '../../../test/support/application.js';

describe('a request', () => {
  test.each([
    ['getStatus', {}, { method: 'GET', path: '/api/v1/status' }],
    [
      'listFindings',
      { search: 'a&b=c #', all: true, limit: 5, cursor: undefined },
      { method: 'GET', path: '/api/v1/findings?search=a%26b%3Dc+%23&all=true&limit=5' },
    ],
    [
      'listPlanItems',
      { id: '../$&?x', cursor: '7' },
      { method: 'GET', path: '/api/v1/plans/..%2F%24%26%3Fx/items?cursor=7' },
    ],
    ['resume', { id: 'pause-3fa9c2d4' }, { method: 'POST', path: '/api/v1/resume', body: { id: 'pause-3fa9c2d4' } }],
  ])('for %s has its input in the right places', (name, input, request) =>
    expect(requestFor(ROUTES, name, input)).toEqual(request),
  );
});

describe('a route', () => {
  let app;
  let reads;
  beforeAll(async () => {
    const empty = { manager: { findOneBy: async () => null } };
    const use = (work) => (reads++, work(empty));
    const database = { inLane: () => database, read: use, snapshot: use, transaction: use };
    app = await createApi(createLog('silent'), database, new Access('token'));
    await app.init();
  });
  beforeEach(() => void (reads = 0));
  afterAll(() => app.close());

  async function send({ method, path, body }) {
    const reply = await app.inject({ method, url: path, payload: body, headers: { authorization: 'Bearer token' } });
    return { status: reply.statusCode, ...reply.json() };
  }
  const call = apiClient(ROUTES, send);

  test('gets the id that the client put in its path', async () =>
    expect((await call('getRestore', { id: 'a/b ?%' })).error).toMatch(/^there is no restore a\/b \?%;/));

  test.each([
    ['listFindings', { limit: 0 }, 'limit: the least is 1'],
    ['countFindings', { cluster: 'a' }, 'cluster: there is no such parameter; leave it out'],
    ['getPlan', { id: 'a\0' }, 'id: it holds a NUL character'],
    ['approvePlans', { plans: [] }, 'plans: name a plan'],
  ])('%s refuses wrong input before it reads the database', async (name, input, error) =>
    expect([await call(name, input), reads]).toEqual([{ status: 400, error }, 0]),
  );

  test('does not take a missing body for a decision about everything', async () => {
    for (const name of ['pause', 'resume', 'rebuild', 'restores'])
      expect([name, (await send({ method: 'POST', path: `/api/v1/${name}` })).status]).toEqual([name, 400]);
    expect(reads).toBe(0);
  });

  test('needs no body to sign in', async () =>
    expect(await send({ method: 'POST', path: '/api/v1/sign-in' })).toEqual({
      status: 200,
      actor: 'admin',
      role: 'admin',
    }));
});
