import fc from 'fast-check';
import { auditEvent } from '../../../test/support/kube-audit.js';
import { KINDS, START } from '../../../test/support/world.js';
import { selected } from '../src/kube-audit/collection.js';
import { deleterOf } from '../src/kube-audit/deleter.js';
import { cutDown, faultIn } from '../src/kube-audit/event.js';
import { relabelersOf } from '../src/kube-audit/relabeler.js';
import { requestOf } from '../src/kube-audit/request.js';
import { authorText } from '../src/kube-audit/words.js';

const X = { resource: 'configmaps', namespace: 'a', name: 'x' };
const T = START + 3_600_500;

describe('an audit event', () => {
  const read = (verb, more, ref = X) => {
    const event = cutDown(auditEvent('ada', verb, ref, T, more));
    // The server cuts what the command has cut already.
    expect(cutDown(JSON.parse(JSON.stringify(event ?? null)))).toEqual(event);
    return event && requestOf(event, { kinds: KINDS });
  };
  const options = (fields) => ({ requestObject: { kind: 'DeleteOptions', ...fields } });

  test.each([
    ['a read', 'get', {}],
    ['a creation', 'create', { code: 201 }],
    ['an apply that made the object', 'patch', { code: 201 }],
    ['a refusal', 'delete', { code: 403 }],
    ['a delete of nothing', 'delete', { code: 404 }],
    ['the first stage', 'delete', { stage: 'RequestReceived' }],
    ['a dry run by the query', 'patch', { query: '?fieldManager=m&dryRun=All' }],
    ['a dry run by the query of a delete', 'delete', { query: '?dryRun=All' }],
    ['a dry run by the body', 'delete', options({ dryRun: ['All'] })],
    ['scaling', 'patch', {}, { ...X, subresource: 'scale' }],
    [
      "a custom resource's status",
      'update',
      {},
      { ...X, resource: 'apps', apiGroup: 'example.com', subresource: 'status' },
    ],
    ['a namesake in another group', 'delete', {}, { ...X, apiGroup: 'example.com' }],
    ['a namespace that cannot exist', 'deletecollection', {}, { ...X, namespace: 'n'.repeat(64) }],
    ['a time that cannot be stored', 'delete', { stageTimestamp: '0000-01-01T00:00:00Z' }],
  ])('is dropped for %s', (_, verb, more, ref = X) => expect(read(verb, more, ref)).toBeUndefined());

  test.each([
    ['a delete', 'delete', { uid: 'u' }, X, { deletes: true, uid: 'u', real: undefined, answeredAt: T + 10 }],
    ['a delete with its options', 'delete', options(), X, { real: true }],
    ['a delete whose body overrules its query', 'delete', { ...options(), query: '?dryRun=All' }, X, { real: true }],
    ['a delete whose body was removed', 'delete', { level: 'Request' }, X, { real: undefined }],
    ['an eviction', 'create', { code: 201 }, { ...X, resource: 'pods', subresource: 'eviction' }, { deletes: true }],
    ["a built-in kind's status", 'update', {}, { ...X, resource: 'pods', subresource: 'status' }, { deletes: false }],
    ['a Namespace', 'delete', {}, { resource: 'namespaces', namespace: 'a', name: 'a' }, { namespace: '', name: 'a' }],
    ['a collection', 'deletecollection', { query: '?labelSelector=a%3Db' }, X, { name: '', labelSelector: 'a=b' }],
  ])('is kept for %s', (_, verb, more, ref, request) => expect(read(verb, more, ref)).toMatchObject(request));

  test('is read after a log store has rewritten its values, and is otherwise named as faulty', () => {
    const rewritten = { code: '200', requestReceivedTimestamp: '2026-01-01 02:00:00.5+0100' };
    expect(read('delete', rewritten)).toMatchObject({ receivedAt: T });
    const faults = [{ user: {} }, { stageTimestamp: '2026-01-01 01:00' }, { user: {}, code: 401 }];
    expect(faults.map((more) => faultIn(auditEvent('ada', 'delete', X, T, more)))).toEqual([
      'user.username',
      'stageTimestamp',
      undefined,
    ]);
  });

  test('loses its bodies, and all else that may be secret', () => {
    const secret = { data: { password: 'hunter2' } };
    const event = auditEvent('ada', 'patch', X, T, {
      requestObject: secret,
      responseObject: secret,
      responseStatus: { code: 200, message: 'hunter2' },
      user: { username: 'ada', extra: { token: ['hunter2'] } },
      annotations: { 'patch.webhook.admission.k8s.io/round_0_index_0': 'hunter2' },
      query: '?token=hunter2',
    });
    expect(JSON.stringify(cutDown(event))).toMatch(/^(?!.*hunter2).*"ada"/);
  });
});

test.each([
  ['team=red,tier', '', true],
  ['team==blue', '', false],
  ['team!=blue, !gone', '', true],
  ['team in (blue, red),tier notin (db)', '', true],
  ['team notin (blue,red)', '', false],
  ['constructor', '', false],
  ['rank>3', '', undefined],
  ['', 'metadata.name!=x', false],
  ['', 'status.phase=Failed', undefined],
  ['team=blue', 'status.phase=Failed', false],
])('the selectors %j and %j give %s', (labelSelector, fieldSelector, answer) =>
  expect(selected({ labelSelector, fieldSelector }, { name: 'x', labels: { team: 'red', tier: 'web' } })).toBe(answer),
);

/** `at` is in milliseconds from the event. */
const request = (user, at, more) => ({ name: 'x', by: { user }, receivedAt: T + at, answeredAt: T + at + 10, ...more });
const told = ({ by, candidates = [], doubt }) =>
  [by?.user, ...candidates.map(({ user }) => `${user}?`), doubt].filter(Boolean).join(' ');

describe('a deletion', () => {
  const object = { kind: 'ConfigMap', name: 'x', uid: 'u' };
  const deletion = (more) => ({ object, via: 'watch', seenAt: T, createdAt: START, labels: { team: 'red' }, ...more });
  const [own, all, real] = [{ uid: 'u' }, { name: '' }, { real: true }];
  const [held, pod] = [{ stampedAt: T - 500 }, { object: { ...object, kind: 'Pod' }, stampedAt: T + 29_500 }];
  const blind = { via: 'list', livedUntil: T - 3_600_000 };

  test.each([
    ['one request', {}, [['ada', -10]], 'ada'],
    [
      'a dry run just before it',
      {},
      [
        ['dry', -60, own],
        ['ada', -10, own],
      ],
      'ada',
    ],
    [
      'the same, with no UID in the replies',
      {},
      [
        ['dry', -60],
        ['ada', -10],
      ],
      'ada',
    ],
    ['only an earlier dry run', {}, [['dry', -30_000, own]], 'dry? TimeDiffers'],
    ['only a dry run of long ago', {}, [['dry', -600_000, own]], ''],
    [
      'two requests at once',
      {},
      [
        ['ada', -12, own],
        ['bob', -10, own],
      ],
      'ada? bob? SeveralFit',
    ],
    [
      'a clock that puts the dry run at its time',
      {},
      [
        ['dry', -10, own],
        ['ada', 9000, own],
      ],
      'ada? TimeDiffers',
    ],
    ['a clock that is an hour off, and logged options', {}, [['ada', -3_600_000, { ...own, ...real }]], 'ada'],
    [
      'the previous object of that name',
      { createdAt: T - 500 },
      [
        ['bob', -900],
        ['eve', -300, { uid: 'old' }],
      ],
      '',
    ],
    [
      'the next object of that name',
      { succeededAt: T - 500 },
      [
        ['ada', -10],
        ['bob', 1500],
      ],
      'ada',
    ],
    ['a deletion before etcd was restored', { revivedAt: T - 9000 }, [['bob', -99_000, { ...own, ...real }]], ''],
    ["a dry run near Gleaner's own deletion", { byGleaner: true }, [['dry', -60, own]], ''],
    [
      'a finalizer, and requests in other seconds',
      held,
      [
        ['dry', -600],
        ['ada', -10],
        ['bob', 600],
      ],
      'ada',
    ],
    ['a finalizer, and a clock that is off', { ...held, seenAt: T + 600_000 }, [['ada', -10]], 'ada'],
    [
      'a finalizer, and two in one second',
      held,
      [
        ['dry', -300],
        ['ada', -10],
      ],
      'dry? ada? SeveralFit',
    ],
    [
      'a finalizer, and a repeat just after',
      held,
      [
        ['ada', -10],
        ['bob', 300],
      ],
      'ada OthersNearby',
    ],
    ['a finalizer, and only a later repeat', held, [['bob', 1500, real]], ''],
    [
      'a finalizer, and logged options',
      held,
      [
        ['ada', -300, real],
        ['bob', -10, real],
      ],
      'ada',
    ],
    [
      "a Pod's grace period",
      pod,
      [
        ['ada', -10],
        ['system:node:n1', 900],
        ['bob', 29_600],
      ],
      'ada',
    ],
    ['a collection', {}, [['ada', -5000, { ...all, answeredAt: T + 5000, labelSelector: 'team=red' }]], 'ada'],
    ['a collection of others', {}, [['bob', -10, { ...all, labelSelector: 'team=blue' }]], ''],
    ['a collection by an unknown field', {}, [['bob', -10, { ...all, fieldSelector: 'a=b' }]], 'bob? FieldSelector'],
    [
      'a collection after a delete',
      {},
      [
        ['ada', -900, own],
        ['bob', -10, all],
      ],
      'ada? bob? SeveralFit',
    ],
    [
      'a blind period',
      blind,
      [
        ['dry', -900_000, own],
        ['ada', -600_000, own],
      ],
      'ada Blind',
    ],
    [
      'a blind period, in which it may have been held',
      blind,
      [
        ['ada', -9000],
        ['bob', -6000],
      ],
      'ada? bob? SeveralFit',
    ],
  ])('with %s', (_, more, requests, expected) =>
    expect(
      told(
        deleterOf(
          deletion(more),
          requests.map((each) => request(...each)),
        ),
      ),
    ).toBe(expected),
  );

  test('is never put on a dry run or a repeat without a doubt, however the clocks differ, if no event is missing', () => {
    const gaps = fc.array(fc.integer({ min: 1, max: 3000 }), { maxLength: 3 });
    const skews = fc.oneof(fc.integer({ min: -3000, max: 3000 }), fc.integer({ min: -99_000, max: 99_000 }));
    fc.assert(
      fc.property(gaps, gaps, skews, fc.boolean(), (before, after, skew, isHeld) => {
        const kind = isHeld ? {} : own;
        const requests = [
          ...before.map((gap) => request('dry', -gap, kind)),
          request('ada', 0, kind),
          ...after.map((gap) => request('late', gap, isHeld ? {} : all)).filter(() => isHeld || Math.abs(skew) < 1900),
        ];
        const { by, doubt } = deleterOf(deletion({ ...(isHeld && held), seenAt: T + skew }), requests);
        if (by && !doubt) expect(by.user).toBe('ada');
      }),
      { seed: 19, numRuns: 1000 },
    );
  });
});

test.each([
  [
    'each by its own request',
    [0, 80],
    [
      ['ada', -10],
      ['bob', 70],
    ],
    ['ada', 'bob'],
  ],
  [
    'that a late watch showed together',
    [900, 900],
    [
      ['ada', -10],
      ['bob', 70],
    ],
    ['ada', 'bob'],
  ],
  [
    'beside a write that changed no label',
    [0],
    [
      ['ada', -10],
      ['bob', 70],
    ],
    ['ada? bob? SeveralFit'],
  ],
  [
    'with more writes a little earlier',
    [0],
    [
      ['bob', -20_000],
      ['ada', -10],
    ],
    ['ada OthersNearby'],
  ],
  [
    'by requests that overlap',
    [0, 5],
    [
      ['ada', -10],
      ['bob', -8],
    ],
    Array(2).fill('ada? bob? SeveralFit'),
  ],
  ['of which one was not logged', [0, 80], [['ada', -10]], Array(2).fill('ada? EventsMissing')],
  ['far apart, of which one was not logged', [0, 9000], [['ada', -10]], ['ada', '']],
  ['of another object of that name', [0], [['ada', -10, { uid: 'other' }]], ['']],
])('relabels %s', (_, times, requests, expected) =>
  expect(
    relabelersOf(
      'u',
      times.map((at) => T + at),
      requests.map((each) => request(...each)),
    ).map(told),
  ).toEqual(expected),
);

test.each([
  [{}, undefined],
  [{ by: { user: 'ada', impersonatedUser: 'bot', userAgent: 'helm/3 (x)' } }, 'by ada acting as bot, using helm/3'],
  [{ by: { user: 'ada' }, doubt: 'Blind' }, 'probably by ada (Gleaner did not see when it happened)'],
  [
    { candidates: [{ user: 'a' }, { user: 'b' }], doubt: 'SeveralFit' },
    'possibly by a or b (several requests fit the time)',
  ],
])('%j in words', (authorship, text) => expect(authorText(authorship, true)).toBe(text));
