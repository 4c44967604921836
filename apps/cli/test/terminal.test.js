import { execFileSync } from 'node:child_process';
import { Command } from 'commander';
import fc from 'fast-check';
import { tooWide, unwrapped } from '../../../test/support/terminal.js';
import { AUDIT, BRIEF_AUDIT } from '../src/commands/audit/output.js';
import { BRIEF_FINDINGS, FINDINGS } from '../src/commands/findings/output.js';
import { HistoryTable } from '../src/commands/history/output.js';
import { planText } from '../src/commands/plans/details.js';
import { plansView } from '../src/commands/plans/output.js';
import { replayText } from '../src/commands/replay/output.js';
import { findingsText } from '../src/commands/scan/output.js';
import { emptyListText } from '../src/commands/status/empty-list.js';
import { statusText } from '../src/commands/status/output.js';
import { treeText } from '../src/commands/tree/output.js';
import { whyText } from '../src/commands/why/output.js';
import { Table } from '../src/output/table.js';
import { paragraphs } from '../src/output/wrap.js';
import { withCommands } from '../src/program.js';

const cluster = 'arn:aws:eks:eu-central-1:123456789012:cluster/payments-production';
const [policy, id, time] = ['namespace-configuration-leftovers', 'p-3f9a1c07be42', '2026-01-31T09:00:00.000Z'];
const actor = 'system:serviceaccount:platform-automation:release-janitor';
const uid = '0b8e5c1e-6c0f-4f0b-9d57-3f6f2f7d9a11';
const kind = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';
const object = {
  cluster,
  kind,
  namespace: 'payments-production',
  name: 'payments-gateway-ingress-nginx-admission-7d9f8',
  uid,
};
const owner = {
  cluster,
  kind: 'Application.argoproj.io',
  namespace: 'argocd',
  name: 'payments-gateway-eu-central-1',
  uid,
};
const [name, ownerName] = [object, owner].map((ref) => `${ref.namespace}/${ref.name}`);
const message = `its owner Application.argoproj.io ${ownerName} in cluster ${cluster} was deleted`;
const reasons = ['DataLoss', 'Stray', 'Mode'];
const finding = {
  object,
  policy,
  verdict: 'Orphan',
  reason: 'OwnerDeleted',
  owners: [owner],
  message,
  createdAt: time,
};
const plan = {
  ...{ id, cluster, policy, owner, reasons, message, state: 'NeedsApproval', cause: 'OwnerDeleted', createdAt: time },
  objects: [{ ...object, state: 'Pending', message }],
  contents: [{ ...object, takenWith: object, data: true }],
  knockOn: { complete: false, items: [{ ...object, policy, needs: reasons, message }] },
};
const record = { ...finding, id: 1, time, actor, cluster, plan: id, action: 'Delete', outcome: 'Failed' };
const replayed = { items: [], spared: [], waiting: [], since: time, until: time, events: 9 };
const totalsOf = ({ streams }) => ({
  streams: streams.length,
  blind: streams.filter(({ blind }) => blind).length,
  listing: streams.filter(({ listing }) => listing).length,
  objects: streams.reduce((sum, { objects }) => sum + objects, 0),
});
const status = (clusters, more) => ({
  clusters: clusters.map((cluster) => ({ totals: totalsOf(cluster), ...cluster })),
  ...{ policies: [], plans: {}, pauses: [], failures: [], failedPutBacks: [] },
  ...{ lag: { messages: 0, objects: 0 }, ...more },
});
const table = ({ columns }, items, wide = false) => new Table(columns, wide).render(items);

const gone = { time, lastSeen: '2026-01-30T09:00:00.000Z', by: 'Gleaner', plan: id };
const link = { type: 'Policy', policy, verdict: 'Orphan', reason: 'OwnerDeleted' };
const tree = {
  ...{ root: 'b', time, view: 'Present', limits: { direction: 'both', depth: 10, fanOut: 50, maxNodes: 1000 } },
  nodes: [object, owner, object].map((each, i) => ({ id: 'abc'[i], object: each, state: 'Gone', gone })),
  edges: [
    { ...link, owner: 'a', dependent: 'b' },
    { ...link, owner: 'b', dependent: 'c' },
  ],
  omitted: [{ node: 'c', direction: 'down', count: 60, limit: 'fanOut' }],
  blind: [{ cluster, kind, since: time, reason: 'its watcher is silent' }],
};
const why = {
  ...{ ...finding, summary: message, otherFindings: [finding], trail: [record], notes: [], silences: [] },
  ...{ otherIncarnations: [], blindSpells: tree.blind, ownerLifecycles: [{ object: owner, fate: 'Present' }] },
  rule: {
    policy,
    digest: 'a'.repeat(64),
    linkIndex: 0,
    link: { kind: owner.kind, name: { annotation: 'argocd.argoproj.io/tracking-id', pattern: '^([^:]+):' } },
  },
  planStatus: plan,
  approvals: [{ actor, time, waived: reasons }],
  obstacles: [
    {
      message,
      command: ['gleaner', 'restore', id, '--cluster', cluster, '--only', `${kind}/${object.name.slice(0, 20)}`],
    },
  ],
};
const key = 'admission.payments-platform.example.com/last-reconciled-generation';
const event = {
  time,
  type: 'changed',
  via: 'watch',
  incarnation: 1,
  object,
  diff: [{ field: 'annotation', key, change: 'changed', before: uid, after: '2' }],
};
const streams = [{ kind, objects: 12345, blind: message }];

test.each([
  ['findings', () => table(BRIEF_FINDINGS, [finding]), [cluster, name]],
  ['plans', () => table(plansView('table'), [plan]), [id, cluster, ownerName]],
  ['plans --plan', () => planText(plan, false), [name, policy, ownerName]],
  ['audit', () => table(BRIEF_AUDIT, [record]), [actor, cluster, name]],
  ['scan', () => findingsText([finding, { ...finding, message: 'another' }]), [cluster, name, ownerName, policy]],
  [
    'replay',
    () => replayText({ ...replayed, items: [{ ...finding, time, really: 'Kept', heldFor: reasons }] }, false),
    [cluster, name],
  ],
  [
    'status',
    () =>
      statusText(
        status([{ name: cluster, heardAt: time, streams }], {
          failures: [{ cluster, policy, objects: 2, message }],
          policies: [
            {
              name: policy,
              mode: 'Enforce',
              source: 'cluster',
              findings: { Owned: 123456, Orphan: 1234, Stray: 12, Kept: 100, Unknown: 4 },
              warnings: [message],
            },
          ],
        }),
        false,
      ),
    [cluster, kind, policy],
  ],
  ['why', () => whyText(why, { wide: false, connection: [] }), [id, cluster, actor]],
  ['history', () => new HistoryTable([], false).render([event]), [name, uid, key]],
  ['tree', () => treeText(tree, []), [name, ownerName, id]],
])('%s fits 100 columns with long names, and cuts none', (_, render, names) => {
  const text = render();
  expect(tooWide(text)).toEqual([]);
  for (const each of names) expect(text).toContain(each);
});

test('-o wide has one line for each row, with what the default leaves out', () => {
  const texts = [
    table(FINDINGS, [finding], true),
    table(plansView('wide'), [plan], true),
    table(AUDIT, [record], true),
  ];
  for (const text of texts)
    expect(text.split('\n')).toEqual([expect.stringContaining('POLICY'), expect.stringContaining(policy), '']);
});

test('a table drops optional columns first, and then continues only the rows that overflow', () => {
  const columns = ['NAME', 'AGE', 'STATE', 'NOTE'].map((title, i) => ({
    title,
    cell: (row) => row[i],
    optional: title === 'AGE',
    prose: title === 'NOTE',
  }));
  expect(table({ columns }, [['a', '1d', 'Done']])).toBe('NAME   AGE   STATE   NOTE\na      1d    Done\n');
  const long = 'n'.repeat(98);
  expect(
    table({ columns }, [
      ['a', '1d', 'Done'],
      [long, '2d', 'Waiting', 'paused'],
    ]).split('\n'),
  ).toEqual(['NAME   STATE     NOTE', 'a      Done', long, '       Waiting   paused', '']);
});

test('any table fits, page by page, and keeps every word in order', () => {
  const cell = fc
    .array(fc.integer({ min: 1, max: 100 }), { minLength: 1, maxLength: 3 })
    .map((lengths) => lengths.map((length) => 'x'.repeat(length)).join(' '));
  const rows = fc.array(fc.tuple(cell, cell, cell, cell), { minLength: 1, maxLength: 4 });
  const columns = [0, 1, 2, 3].map((i) => ({ title: '', cell: (row) => row[i], prose: i === 3 }));
  const words = (text) => text.match(/\S+/g);
  fc.assert(
    fc.property(rows, rows, (first, second) => {
      const paged = new Table(columns, false);
      const text = paged.render(first) + paged.render(second);
      expect(tooWide(text)).toEqual([]);
      expect(words(text)).toEqual(words([first, second].flat(2).join(' ')));
    }),
    { seed: 17 },
  );
});

test('a command that is continued over lines gives a shell the same words', () => {
  const words = ['--cluster', cluster, "it's a name", '--only', name, '--data-dir', '/my data/$HOME', id];
  const text = paragraphs([{ command: ['printf', '%s\\n', ...words] }]);
  expect([text.includes('\\\n'), tooWide(text)]).toEqual([true, []]);
  expect(execFileSync('sh', ['-c', text], { encoding: 'utf8' })).toBe(`${words.join('\n')}\n`);
});

test('every help fits 100 columns, and names the program as it was called', () => {
  const all = (command) => [command, ...command.commands.flatMap(all)];
  for (const command of all(withCommands(new Command('kubectl gleaner').configureHelp({ helpWidth: 100 })))) {
    const help = command.helpInformation();
    expect([help.slice(0, 23), tooWide(help)]).toEqual(['Usage: kubectl gleaner ', []]);
  }
});

test('replay shows what a budget would have held, and only then has that column', () => {
  const item = { ...finding, time, really: 'Kept' };
  const text = replayText({ ...replayed, items: [item, { ...item, heldFor: ['Budget'] }] }, false);
  expect(text).toContain('HELD FOR');
  expect(unwrapped(text)).toMatch(
    /^\+ 2 objects would have been deleted.*\n1 deletion would have been held .*budget\.$/m,
  );
  expect(replayText({ ...replayed, items: [item] }, false)).not.toMatch(/held/i);
});

test('a replay of other policies starts with their own effect, and with what each plan waits for', () => {
  const waits = { cause: 'OwnerDeleted', needs: ['Budget'], graceSeconds: 300 };
  const text = replayText(
    {
      ...replayed,
      items: [{ ...finding, time, really: 'Kept', own: true }],
      spared: [{ ...finding, time: '2020-01-01T00:00:00Z', own: false }],
      plans: [{ ...waits, policy, cluster, owner: finding.owners[0], deleted: 1, waiting: 0, own: true }],
    },
    false,
    true,
  );
  expect(tooWide(text)).toEqual([]);
  expect(text.replace(/\s+/g, ' ')).toMatch(
    /^Your policies would have deleted 1 object, .* leaves out deleted 1 object.*budget; .* period of 5m .* \+ 20.* - 2020/,
  );
});

test('the status of a large fleet ends with its troubles, and says how many blind streams it leaves out', () => {
  const clusters = Array.from({ length: 1000 }, (_, n) => ({
    name: `c${n}`,
    blind: n < 7 ? 'its watcher is silent' : undefined,
    totals: { streams: 350, blind: n < 8 ? 350 : 0, listing: 0, objects: 9 },
    streams: n === 7 ? [{ kind: 'Secret', objects: 9, blind: 'forbidden' }] : [],
  }));
  const end = statusText(status(clusters), false).split('\n').slice(-10).join(' ').replace(/\s+/g, ' ');
  expect(end).toContain('Not shown: 349 blind streams.');
  expect(end).toContain('992 watching, 7 blind (c0, c1, c2, c3, c4, and others), 1 with blind streams (c7)');
});

describe('an empty list', () => {
  const prod = (stream, more) => ({ name: 'prod', streams: [{ kind: 'Secret', objects: 0, ...stream }], ...more });
  const listing = prod({ listing: true, blind: 'its first list has not finished' });

  test.each([
    ['before any cluster has reported', status([]), /^It is too early .* no watcher/],
    ['during the first lists', status([listing]), /^It is too early .* first lists of prod are still running/],
    ['when the watcher fell silent in one', status([{ ...listing, blind: 'silent' }]), /cannot read all of prod/],
    ['when a kind is forbidden', status([prod({ blind: 'forbidden' })]), /cannot read all of prod/],
    ['before the first list', status([prod({}, { streams: [] })]), /nothing has been listed in prod yet/],
    ['while objects wait to be judged', status([prod()], { lag: { objects: 1200 } }), /1,200 objects still to judge/],
    ['once all is judged', status([prod()]), /^No findings\.$/],
  ])('says so %s', (_, now, expected) => {
    expect(emptyListText('findings', now)).toMatch(expected);
  });

  test('speaks only of the cluster that was asked about', () => {
    const now = status([listing, { ...prod(), name: 'edge' }]);
    expect(emptyListText('plans', now, 'edge')).toBe('No plans.');
    expect(emptyListText('plans', now, 'egde')).toMatch(/knows no cluster egde/);
  });
});
