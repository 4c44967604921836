import { history as historyReply, historyQuery, message, valid, why as whyReply, whyQuery } from '#contracts';
import { settleAbandoned } from '#execution';
import {
  approvePlans,
  expireBackups,
  listFindings,
  pause,
  readRestore,
  rejectPlans,
  requestRestore,
  resume,
  retireCluster,
} from '#store';
import { ForensicsController } from '../../libs/api/src/controllers/forensics.controller.js';
import { until } from '../lab/index.js';
import { TEAM, referenceTo, useRigs } from '../support/rig.js';
import { countRowsRead } from '../support/rows-read.js';

const newRig = useRigs();
const HOUR_MS = 3_600_000;

const named = ({ kind, name, namespace }, more) => ({ kind, name, ...(namespace && { namespace }), ...more });

/** A reply as a client gets it. It must hold nothing that its schema lacks. */
function checked(schema, reply) {
  const sent = JSON.parse(JSON.stringify(reply));
  expect(schema.parse(sent)).toEqual(sent);
  return sent;
}
const why = async (rig, object, more) =>
  checked(whyReply, await new ForensicsController(rig.database).getWhy(valid(whyQuery, named(object, more))));
const history = async (rig, object, more) =>
  checked(
    historyReply,
    await new ForensicsController(rig.database).getHistory(valid(historyQuery, named(object, more))),
  );

/** A time after all that has happened, and before all that will. */
async function moment() {
  const time = Date.now() + 1;
  await until('the clock to move on', () => Date.now() > time);
  return new Date(time).toISOString();
}

async function change(rig, object, patch, type = 'relabeled') {
  await rig.k.patch(object, patch);
  await rig.seen(object, type);
  await rig.plan();
}

async function orphaned(spec, fields) {
  const rig = await newRig();
  const [owner, x] = [await rig.owner(), await rig.dependent('x', fields)];
  await rig.start(rig.policy(spec));
  const owned = await moment();
  await rig.remove(owner);
  await rig.plan();
  const [{ id: plan }] = await rig.plans();
  return { rig, owner, x, plan, owned };
}

async function collect(rig, object, type = 'deleted') {
  await rig.judge();
  await rig.execute();
  await rig.seen(object, type);
  await rig.plan();
}

/** The UIDs that a restore command would bring back. */
async function restoredBy(rig, [, verb, plan, flag, only, , namespace]) {
  expect([verb, flag]).toEqual(['restore', '--only']);
  const id = await rig.decide(requestRestore, {
    plans: [plan],
    only: [only],
    ...(namespace && { namespace }),
    dryRun: true,
  });
  return (await rig.database.read((sql) => readRestore(sql, id))).items.map(({ uid }) => uid).sort();
}

const obstaclesIn = ({ obstacles }) => obstacles.map(({ type }) => type);

describe('history', () => {
  test('keeps incarnations apart, and gives the same diffs in pages of any size', async () => {
    const rig = await newRig();
    const owner = await rig.owner();
    await rig.start(rig.policy({ dependents: { kinds: ['ConfigMap'], where: 'object.data.size != "none"' } }));
    const x = await rig.dependent('x', { data: { size: 's' }, annotations: { long: 'a'.repeat(300) } });
    await change(rig, x, { metadata: { labels: { tier: 'web' }, annotations: { long: 'b'.repeat(300) } } });
    const early = await moment();
    await change(rig, x, { data: { size: 'xl', unread: 'by any policy' } }, 'changed');
    await rig.remove(x);
    const second = await rig.dependent('x', { data: { size: 's' } });
    await rig.remove(owner);
    await rig.plan();
    await collect(rig, second);

    const { items, blindSpells } = await history(rig, x);
    expect(items.map(({ incarnation, type, via, object }) => [incarnation, type, via, object.uid])).toEqual([
      ...['created', 'relabeled', 'changed', 'deleted'].map((type) => [1, type, 'watch', x.uid]),
      ...['created', 'deleted'].map((type) => [2, type, 'watch', second.uid]),
    ]);
    expect(items[1].diff).toEqual([
      { field: 'label', key: 'tier', change: 'added', after: 'web' },
      { field: 'annotation', key: 'long', change: 'changed', digestOnly: true },
    ]);
    expect(items[2].diff).toEqual([{ field: 'path', key: '/data/size', change: 'changed', before: 's', after: 'xl' }]);
    expect([items[3].deletion, items[5].deletion]).toEqual([
      { by: 'Other', certain: true },
      { by: 'Gleaner', certain: true, plan: (await rig.plans())[0].id },
    ]);
    expect(blindSpells.filter(({ since }) => since)).toEqual([]);

    for (const limit of ['1', '4']) {
      let page = await history(rig, x, { limit });
      const paged = [...page.items];
      while (page.next) paged.push(...(page = await history(rig, x, { limit, cursor: page.next })).items);
      expect(paged).toEqual(items);
    }
    expect((await history(rig, x, { at: early })).items).toEqual(items.slice(0, 2));
    expect((await history(rig, x, { uid: second.uid })).items).toEqual(items.slice(4));
    await expect(history(rig, x, { cursor: '1:999999' })).rejects.toThrow(/^cursor: /);
    await expect(history(rig, x, { limit: '0' })).rejects.toThrow(/^limit: /);

    expect(await why(rig, x)).toMatchObject({
      object: { uid: second.uid },
      otherIncarnations: [{ object: { uid: x.uid }, fate: 'DeletedByOther' }],
    });
    expect(await why(rig, x, { at: early })).toMatchObject({ object: { uid: x.uid }, otherIncarnations: [] });
    const first = await why(rig, x, { uid: x.uid });
    expect(first).toMatchObject({
      fate: 'DeletedByOther',
      verdict: 'Owned',
      lifecycle: { successor: { uid: second.uid } },
    });
    expect(first.restore.command).toBeUndefined();
  });

  test('says between which times an object went while nothing watched, and leaves rereads out', async () => {
    const rig = await newRig();
    await rig.owner();
    const [x, stays] = [await rig.dependent('x'), await rig.dependent('stays', { data: { a: 'b' } })];
    await rig.start();
    rig.watcher.stop();
    await rig.k.remove(x);
    const removed = await moment();
    await rig.start(rig.policy({ dependents: { kinds: ['ConfigMap'], where: 'has(object.data)' } }));

    const { items, blindSpells } = await history(rig, x);
    expect(items).toMatchObject([
      { type: 'created', via: 'list', createdAt: expect.stringMatching(/Z$/) },
      { type: 'deleted', via: 'list' },
    ]);
    expect([items[1].goneAfter < removed, removed <= items[1].time]).toEqual([true, true]);
    expect(blindSpells.map(({ reason }) => reason)).toEqual(['it was not watched yet', 'its watcher was away']);
    expect((await history(rig, stays)).items.map(({ type }) => type)).toEqual(['created']);
    const answer = await why(rig, x);
    expect(answer.summary).toMatch(/something else did between .* while Gleaner was not watching/);
    expect(answer.blindSpells.map(({ kind }) => kind).sort()).toEqual(['ConfigMap', TEAM]);
  });
});

describe('why', () => {
  test('gives the evidence of a deletion, and each earlier state without what came later', async () => {
    const rig = await newRig();
    const [owner, x] = [await rig.owner(), await rig.dependent('x')];
    const namesake = await rig.k.make('ConfigMap', `${rig.name}-other/x`, { labels: rig.marks() });
    const unseen = await moment();
    await rig.start(rig.policy({ mode: 'Approve' }));
    const owned = await moment();
    await rig.remove(owner);
    await rig.plan();
    const [{ id: plan }] = await rig.plans();
    const freeze = (await rig.decide(pause, { cluster: 'main', reason: 'freeze' })).pause;
    const [asking, then] = [await moment(), await why(rig, x)];
    expect(then.obstacles).toMatchObject([
      { type: 'Approval', command: ['gleaner', 'approve', plan] },
      {
        type: 'Pause',
        message: expect.stringMatching(/^ada .*freeze/),
        command: ['gleaner', 'resume', freeze.id],
      },
    ]);
    await rig.decide(resume, { cluster: 'main' });
    await rig.decide(approvePlans, { plans: [{ id: plan }], reason: 'ticket 7' });
    const approved = await moment();
    await collect(rig, x);
    const heir = await rig.owner();
    await rig.seen(heir, 'created');
    await rig.start(rig.policy({}, { name: { label: 'edited' } }));

    const answer = await why(rig, x);
    const [record] = await rig.audit({ outcome: 'Deleted', namespace: x.namespace });
    expect(answer).toMatchObject({
      fate: 'DeletedByGleaner',
      verdict: 'Orphan',
      reason: 'OwnerDeleted',
      policy: 'teams',
      plan,
      owners: [{ uid: owner.uid }],
      rule: { mode: 'Approve', digest: record.policyDigest, linkIndex: 0, link: { name: { label: rig.name } } },
      ownerLifecycles: [{ fate: 'DeletedByOther', goneVia: 'watch', successor: { uid: heir.uid } }],
      proof: record.proof,
      planStatus: { state: 'Done' },
      approvals: [{ actor: 'ada', reason: 'ticket 7', waived: ['Mode'] }],
      trail: [{ outcome: 'Intended' }, { id: record.id, hash: record.hash }],
      obstacles: [],
      notes: [],
    });
    expect(await restoredBy(rig, answer.restore.command)).toEqual([x.uid]);
    await expect(why(rig, { kind: 'cm', name: 'x' })).rejects.toThrow(namesake.namespace);

    expect(await why(rig, x, { at: asking })).toEqual({
      ...then,
      // They count from a stream's last word, which shows only afterwards.
      blindSpells: expect.any(Array),
      at: asking,
      summary: expect.stringContaining(then.summary),
    });
    expect(await why(rig, x, { at: approved })).toMatchObject({
      planStatus: { state: 'Waiting' },
      obstacles: [],
      trail: [],
    });
    const before = await why(rig, x, { at: owned });
    expect(before).toMatchObject({ fate: 'Present', verdict: 'Owned', ownerLifecycles: [{ fate: 'Present' }] });
    expect(JSON.stringify(before)).not.toMatch(new RegExp(`${plan}|${heir.uid}|goneAt|restore`));
    expect((await why(rig, x, { at: unseen })).fate).toBe('NotWatched');
  });

  test('still answers as the backup, the log and the plan expire', async () => {
    const { rig, x, plan, owner, owned } = await orphaned();
    await collect(rig, x);
    const cut = await moment();
    await rig.sql('insert into log_start (time) values ($1)', cut);
    for (const table of [
      'events where uid is not null',
      'past_findings',
      'plan_items',
      'plans',
      'objects where gone_at is not null',
    ])
      await rig.sql(`delete from ${table}`);
    const answer = await why(rig, x);
    expect(answer).toMatchObject({
      fate: 'DeletedByGleaner',
      verdict: 'Orphan',
      plan,
      owners: [{ uid: owner.uid }],
      prunedBefore: cut,
    });
    expect(answer.notes.join()).toMatch(/taken from the audit trail/);
    expect(await restoredBy(rig, answer.restore.command)).toEqual([x.uid]);
    expect(await history(rig, x)).toMatchObject({ items: [], absence: { reason: 'Pruned' } });
    const alive = { kind: 'crd', name: 'teams.example.com' };
    expect([(await history(rig, alive)).absence.reason, (await why(rig, alive)).fate]).toEqual(['Pruned', 'Present']);
    await expect(why(rig, x, { at: owned })).rejects.toThrow(/were pruned/);

    await rig.pass(2 * HOUR_MS);
    await rig.database.transaction((sql) => expireBackups(sql, HOUR_MS));
    expect((await why(rig, x)).restore).toEqual({ message: expect.stringMatching(/expired/) });
  });

  test('takes no credit for an object that was gone before any intent', async () => {
    const { rig, x } = await orphaned();
    await rig.remove(x);
    await collect(rig, x);
    expect(await rig.outcomes(x)).toEqual(['AlreadyGone']);
    expect(await why(rig, x)).toMatchObject({ fate: 'DeletedByOther', lifecycle: { deletion: { by: 'Other' } } });
  });

  test('shows a failure, and says "probably" once a reply was lost', async () => {
    const { rig, x, plan } = await orphaned();
    rig.before.delete = () => Promise.reject(new Error('the reply was lost'));
    await rig.execute();
    expect((await why(rig, x)).obstacles).toMatchObject([
      { type: 'Failure', message: expect.stringMatching(/reply was lost/) },
    ]);
    await rig.remove(x);
    await rig.plan();
    const probably = { fate: 'DeletedByGleaner', plan, lifecycle: { deletion: { certain: false } } };
    expect(await why(rig, x)).toMatchObject(probably);
    await rig.pass(20_000);
    await rig.execute();
    await settleAbandoned(rig.context, 'main');
    expect(await rig.outcomes(x)).toEqual(['Intended', 'Failed', 'AlreadyGone']);
    expect(await why(rig, x)).toMatchObject({
      ...probably,
      summary: expect.stringMatching(/^Gleaner probably deleted/),
    });
  });

  test('names the failing object that must go first, and when it is tried again', async () => {
    const rig = await newRig();
    const [owner, x] = [await rig.owner(), await rig.dependent('x')];
    const robot = await rig.dependent('robot', { kind: 'ServiceAccount' });
    await rig.start(rig.policy({ dependents: { kinds: ['ConfigMap', 'ServiceAccount'] } }));
    await rig.remove(owner);
    await rig.plan();
    rig.before.delete = () => Promise.reject(new Error('a hook denies it'));
    await rig.execute();
    const [own] = (await why(rig, x)).obstacles;
    expect(own).toMatchObject({ type: 'Failure', until: expect.any(String) });
    expect((await why(rig, robot)).obstacles).toMatchObject([
      { until: own.until, message: expect.stringMatching(/^It waits for ConfigMap \S+\/x, .*a hook denies it/) },
    ]);
  });

  test('shows a deletion that a finalizer holds, and a child that went after its parent', async () => {
    const { rig, x, plan } = await orphaned({}, { finalizers: ['example.com/hold'] });
    const child = await rig.k.make('ConfigMap', `${rig.name}/child`, { ownerReferences: [referenceTo(x)] });
    await rig.seen(child, 'created');
    await collect(rig, x, 'changed');
    const stuck = await why(rig, x);
    expect(stuck).toMatchObject({ fate: 'BeingDeleted', plan, lifecycle: { finalizers: ['example.com/hold'] } });
    expect(obstaclesIn(stuck)).toEqual(['Finalizers']);
    await change(rig, x, { metadata: { finalizers: null } }, 'deleted');
    await rig.remove(child);
    await rig.plan();
    expect(await why(rig, x)).toMatchObject({ fate: 'DeletedByGleaner', plan });
    expect((await why(rig, child)).lifecycle.deletion).toMatchObject({ by: 'Other', parent: { uid: x.uid, plan } });
  });

  test('explains what went with its Namespace, watched or not', async () => {
    const rig = await newRig();
    const [owner, space] = [await rig.owner(), await rig.dependent('space', { kind: 'Namespace' })];
    const make = (kind, name) =>
      rig.k.make(kind, `${space.name}/${name}`, kind.startsWith('Lease') ? { spec: {} } : {});
    const [inside, earlier, lease] = [
      await make('ConfigMap', 'in'),
      await make('ConfigMap', 'earlier'),
      await make('Lease.coordination.k8s.io', 'l'),
    ];
    await rig.start(rig.policy({ dependents: { kinds: ['Namespace'] } }));
    await rig.remove(earlier);
    await rig.remove(owner);
    await rig.plan();
    await collect(rig, space, 'changed');
    expect((await why(rig, lease)).fate).toBe('BeingDeleted');
    // The namespace controller's part.
    await rig.remove(inside);
    await rig.k.remove(lease);
    await rig.k.call('PUT', `${space.url}/finalize`, { ...(await rig.k.read(space)), spec: { finalizers: [] } });
    await rig.seen(space, 'deleted');
    await rig.plan();

    const [{ id: plan }] = await rig.plans();
    for (const object of [inside, lease]) {
      const answer = await why(rig, object);
      expect(answer).toMatchObject({
        fate: 'WentWithContainer',
        lifecycle: { deletion: { by: 'Gleaner', certain: true, plan, container: { uid: space.uid } } },
        containerFinding: { verdict: 'Orphan', owners: [{ uid: owner.uid }] },
        proof: { resourceVersion: expect.any(String) },
      });
      expect(await restoredBy(rig, answer.restore.command)).toEqual([object.uid, space.uid].sort());
    }
    expect((await why(rig, earlier)).fate).toBe('DeletedByOther');
    expect((await history(rig, inside)).items.at(-1).deletion).toMatchObject({ plan, container: { uid: space.uid } });
    expect((await history(rig, lease)).absence.reason).toBe('NotWatched');
  });

  test("explains what went with someone else's deletion of its CRD", async () => {
    const rig = await newRig();
    const [crd] = [await rig.k.define('Widget.example.com'), await rig.owner()];
    const widget = await rig.dependent('w', { kind: 'Widget.example.com' });
    await rig.start(rig.policy({ dependents: { kinds: [widget.kind] } }));
    await rig.remove(crd);
    await rig.plan();
    expect(await why(rig, widget)).toMatchObject({
      fate: 'WentWithContainer',
      lifecycle: { deletion: { by: 'Other', container: { uid: crd.uid } } },
    });
  });

  test('names what stands in the way, and agrees with the findings while blind', async () => {
    const { rig, x, plan } = await orphaned({ grace: '1h' });
    const stray = await rig.dependent('stray', { owner: 'nobody' });
    const kept = await rig.dependent('kept', { owner: 'nobody', annotations: { 'gleaner.dev/keep': 'true' } });
    await rig.seen(kept, 'created');
    await rig.plan();
    const inTheWay = async (object) => obstaclesIn(await why(rig, object));
    expect([await inTheWay(x), await inTheWay(stray), await inTheWay(kept)]).toEqual([
      ['Grace'],
      ['TooYoung'],
      ['Veto'],
    ]);

    const sighted = await moment();
    rig.skewMs = 180_000;
    const [found] = await rig.list(listFindings, { name: 'x', namespace: x.namespace });
    expect(found.reason).toBe('Blind');
    expect(await why(rig, x)).toMatchObject({ ...found, obstacles: [{ type: 'Blind' }, { type: 'Grace' }] });
    const verdictAt = async (at) => (await why(rig, x, { at })).verdict;
    expect([await verdictAt(sighted), await verdictAt('1s')]).toEqual(['Orphan', 'Unknown']);
    rig.skewMs = 0;
    const forbidden = { cluster: 'main', kind: TEAM, watcher: rig.watcher.id, epoch: 'new', number: 0, reason: '403' };
    await rig.take([message('dev.gleaner.stream.blind', Date.now(), forbidden)]);
    expect([await verdictAt(sighted), await verdictAt(await moment())]).toEqual(['Orphan', 'Unknown']);

    await rig.decide(rejectPlans, { plans: [{ id: plan }] });
    await rig.judge();
    expect((await why(rig, x)).obstacles).toMatchObject([
      {
        type: 'Rejected',
        message: expect.stringContaining('rejected by ada at '),
        command: ['gleaner', 'approve', plan, '--undo-rejection'],
      },
    ]);
    const present = await moment();
    await rig.decide(retireCluster, { cluster: 'main' });
    expect([(await why(rig, x)).fate, (await why(rig, x, { at: present })).fate]).toEqual(['Forgotten', 'Present']);
  });

  test('puts the policy that acts first, and says why no policy has a say', async () => {
    const rig = await newRig();
    const [owner, x, plain] = [
      await rig.owner(),
      await rig.dependent('x'),
      await rig.dependent('plain', { labels: {} }),
    ];
    const reporting = rig.policy({ mode: 'Audit' }, {}, 'reports');
    await rig.start(reporting, rig.policy({ grace: '1h' }));
    await rig.remove(owner);
    await rig.plan();
    expect(await why(rig, x)).toMatchObject({ policy: 'teams', otherFindings: [{ policy: 'reports' }], silences: [] });
    await rig.start(reporting);
    expect(await why(rig, x)).toMatchObject({ otherFindings: [], obstacles: [{ type: 'AuditMode' }] });

    const answer = await why(rig, plain);
    expect([answer.fate, answer.verdict]).toEqual(['Present', undefined]);
    expect(answer.silences).toEqual([
      { policy: 'reports', reason: 'NoLink', message: `for its link to ${TEAM}, the label ${rig.name} is missing` },
    ]);
    for (const [query, fate] of [
      [{ kind: 'cm', name: 'nothing' }, 'NeverSeen'],
      [{ kind: 'secret', name: 'x' }, 'NotWatched'],
      [{ kind: 'nonsense', name: `'; --` }, 'NotWatched'],
    ]) {
      expect((await why(rig, query)).fate).toBe(fate);
      expect(await history(rig, query)).toMatchObject({ items: [], absence: { reason: fate } });
    }
    await expect(why(rig, x, { at: 'noon' })).rejects.toThrow(/^at: /);
  });
});

const CROWD = [
  `insert into objects (cluster, kind, uid, namespace, name, snapshot, paths, since, revised)
   select cluster, kind, 'u' || n, namespace, 'n' || n, snapshot, paths, since, false from objects, generate_series(1, 3000) n
   where gone_at is not null or kind like 'Custom%' and name like 'teams.%' on conflict do nothing`,
  `insert into events (time, type, cluster, kind, uid, data) select now(), 'object.created', 'main', 'ConfigMap', 'u' || n, '{}' from generate_series(1, 3000) n`,
  `insert into audit (id, time, record, hash) select 100 + n, time, jsonb_set(record, '{object,name}', to_jsonb('n' || n)), ''
   from audit, generate_series(1, 3000) n where record ->> 'outcome' = 'Deleted'`,
  `insert into intents select cluster, 'u' || n, 'p' || n, plan_id, state, version, entry, time from intents, generate_series(1, 3000) n`,
  `insert into backups select plan_id, target_uid, 'u' || n, cluster, kind, namespace, 'n' || n, parents, key_id, '', time, name_hash from backups, generate_series(1, 3000) n`,
];

test('neither question reads the rows of other objects, even those of the same plan', async () => {
  const { rig, x } = await orphaned();
  await collect(rig, x);
  const at = await moment();
  for (const statement of CROWD) await rig.sql(statement);
  const [snapshot, counts] = [rig.database.snapshot.bind(rig.database), []];
  rig.database.snapshot = (work) =>
    snapshot(async (sql) => {
      const { result, total } = await countRowsRead(sql, () => work(sql));
      counts.push(total);
      return result;
    });
  for (const more of [{}, { at }]) {
    expect((await why(rig, x, more)).fate).toBe('DeletedByGleaner');
    expect((await history(rig, x, more)).items).toHaveLength(2);
  }
  expect(counts.map((count) => (count > 0 && count < 300) || count)).toEqual([true, true, true, true]);
});
