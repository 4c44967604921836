// OwnershipPolicy objects on a real API server, through the real watcher, planners and status writer, on Postgres.
import { readFileSync } from 'node:fs';
import { TOPICS, MESSAGES, message } from '#contracts';
import { PolicyStatusWriter } from '#execution';
import { loadClusters } from '#kube';
import { offerPolicies, settlePolicies, takeEvents } from '#planning';
import { FileFeed, PACKS, compilePolicy, packDocuments } from '#policy';
import { Metrics, Readiness, createLog } from '#runtime';
import { openServer, readPolicies, readStatus } from '#store';
import { Watcher } from '#watching';
import { statusText } from '../../apps/cli/src/commands/status/output.js';
import { Planner } from '../../libs/planning/src/planner.js';
import { closeAll, startCluster, startPostgres, until } from '../lab/index.js';
import { unwrapped } from '../support/terminal.js';

const CRD = readFileSync(new URL('../../infra/crd/ownershippolicies.yaml', import.meta.url), 'utf8');
const PATH = '/apis/gleaner.dev/v1alpha1/ownershippolicies';
const SPEC = { dependents: { kinds: ['ConfigMap'] }, owners: [{ kind: 'ServiceAccount', name: { label: 'of' } }] };
const log = createLog('silent');
const policy = (name, spec = SPEC, more) => ({
  apiVersion: 'gleaner.dev/v1alpha1',
  kind: 'OwnershipPolicy',
  metadata: { name },
  spec,
  ...more,
});
const digestOf = (document) => compilePolicy({ document, implied: false }).digest;

let k, postgres, database, clusters;
const status = () => database.snapshot(readStatus);
const inForce = async () => (await database.read(readPolicies)).policies.map(({ name }) => name).sort();

beforeAll(async () => {
  [k, postgres] = await Promise.all([startCluster('hub'), startPostgres()]);
  clusters = await loadClusters({ kubeconfig: k.kubeconfig }, {});
});
afterAll(async () => {
  clusters?.close();
  await closeAll();
});

describe('with two watchers, two planners and an executor', () => {
  const [watchers, planners] = [[], []];
  let [writer, turn, queue] = [undefined, 0, Promise.resolve()];
  /** One partition, whose batches go to the planners in turn. */
  const bus = {
    async publish(topic, given) {
      const messages = given.map((each) => MESSAGES[topic].parse(JSON.parse(JSON.stringify(each))));
      if (topic === TOPICS.control) for (const watcher of watchers) watcher.control(messages);
      if (topic !== TOPICS.events && topic !== TOPICS.heartbeats) return;
      await (queue = queue.then(() => planners[turn++ % planners.length].take({ messages, unreadable: [] })));
    },
  };
  async function startPlanner(flags) {
    const feed = await FileFeed.open({ policyCluster: 'hub', ...flags }, log);
    const planner = new Planner(database, bus, feed, log, new Readiness(), new Metrics());
    planners.push(planner);
    planner.onApplicationBootstrap();
    await until('the planner', () => planner.sender.hasPublishedPolicies);
  }
  async function replaceOldestPlanner(flags) {
    await startPlanner(flags);
    const old = planners.shift();
    await queue;
    await old.onModuleDestroy();
  }

  async function must(...request) {
    const { status, body } = await k.call(...request);
    if (status >= 300) throw new Error(body.message);
    return body;
  }
  const create = (document) => must('POST', PATH, document);
  const edit = (name, patch) => must('PATCH', `${PATH}/${name}`, patch);
  const get = (name) => must('GET', `${PATH}/${name}`);
  const observed = (name) =>
    until(
      `the status of ${name}`,
      async () => {
        const { metadata, status } = await get(name);
        return status.observedGeneration === metadata.generation && { ...status, ready: status.conditions[0] };
      },
      60_000,
    );
  /** Without waiting for the writer's own next count. */
  const counted = (name, check) =>
    until(`the counts of ${name}`, async () => {
      await writer.write(clusters.get('hub'));
      const { status } = await get(name);
      return check(status) && status;
    });
  const history = () =>
    database.read((sql) =>
      sql.rows(
        `select (select count(*) from events where type = 'policies.changed') as changes, array(select id || state from plans order by id) as plans`,
      ),
    );

  beforeAll(async () => {
    database = await openServer(await postgres.createDatabase());
    for (let i = 0; i < 2; i++) {
      const tuning = { policyGapMs: 50, steadyMs: 200 };
      watchers.push(new Watcher({ clusters, bus, compile: compilePolicy, log, metrics: new Metrics(), tuning }));
    }
    await Promise.all([startPlanner(), startPlanner()]);
    for (const watcher of watchers) watcher.start();
    writer = new PolicyStatusWriter(clusters, database, log);
    writer.onApplicationBootstrap();
  });
  afterAll(async () => {
    for (const watcher of watchers) watcher.stop();
    await queue;
    await Promise.all([writer, ...planners].map((each) => each.onModuleDestroy()));
    await database.close();
  });

  test('without the CRD there are no policies, and status says what to do', async () => {
    await until('the problem', async () => /CRD is not installed/.test((await status()).policyCluster.problem));
    expect(await inForce()).toEqual([]);
    k.kubectl(['apply', '-f', '-'], CRD);
    await until('the first list', async () => (await status()).policyCluster.readAt);
  });

  test('an object comes into force, and its status counts what it finds', async () => {
    await k.make('ServiceAccount', 'shop/here');
    await k.make('ConfigMap', 'shop/owned', { labels: { of: 'here' } });
    await k.make('ConfigMap', 'shop/lost', { labels: { of: 'nobody' } });
    const document = policy('main', { ...SPEC, strayMinAge: '0s' });
    await create(document);
    expect(await observed('main')).toMatchObject({
      mode: 'Audit',
      digest: digestOf(document),
      ready: { type: 'Ready', status: 'True' },
    });
    const { findings } = await counted('main', (each) => each.openPlans === 1 && each.findings.owned === 1);
    expect(findings).toEqual({ owned: 1, orphan: 0, stray: 1, unknown: 0, kept: 0 });
    expect(k.kubectl(['get', 'ownershippolicies'])).toMatch(/main +Audit +True +1 +0 +1 +1 /);
    expect(statusText(await status(), false)).toMatch(/main +Audit +cluster/);
  });

  test('a status that is right is not written again, and one that was changed is mended', async () => {
    const hub = clusters.get('hub');
    const calls = [];
    await writer.write({ name: 'hub', list: hub.list.bind(hub), patch: (...args) => calls.push(args) });
    expect(calls).toEqual([]);
    await edit('main/status', { status: { openPlans: 7 } });
    await counted('main', ({ openPlans }) => openPlans === 1);
  });

  test('a slow replica does not overwrite a status that was written since it read', async () => {
    const hub = clusters.get('hub');
    await edit('main/status', { status: { openPlans: 7 } });
    const outcomes = [];
    const patch = async (...args) => {
      await edit('main/status', { status: { openPlans: 8 } });
      outcomes.push(await hub.patch(...args));
    };
    await until('a write', async () => {
      await edit('main/status', { status: { openPlans: 7 } });
      await writer.write({ name: 'hub', list: hub.list.bind(hub), patch });
      return outcomes.length > 0;
    });
    expect(outcomes).toEqual(['Conflict']);
  });

  test('metadata, a bad edit and a restart cancel nothing', async () => {
    const [before, { digest }] = [await history(), await observed('main')];
    await edit('main', { metadata: { labels: { a: 'b' }, annotations: { c: 'd' } } });
    await edit('main', { spec: { mode: 'Enforce', dependents: { selecter: { matchLabels: { a: 'b' } } } } });
    const broken = await observed('main');
    expect(broken).toMatchObject({ digest, mode: 'Audit', ready: { status: 'False', reason: 'Invalid' } });
    expect(broken.ready.message).toBe(
      'spec.dependents.selecter: unknown field; did you mean "selector"? (the last good version, generation 1, stays in force)',
    );
    expect(unwrapped(statusText(await status(), false))).toContain(`OwnershipPolicy main: ${broken.ready.message}`);
    await replaceOldestPlanner();
    await edit('main', { spec: { mode: null, dependents: { selecter: null } } });
    expect((await observed('main')).ready.status).toBe('True');
    expect(await history()).toEqual(before);
  });

  test('the API server prunes no mistake into a policy that covers more', async () => {
    const narrowed = (more) => ({ ...SPEC, dependents: { ...SPEC.dependents, ...more } });
    const mistakes = {
      'spec.dependents.excludeNamespace': [narrowed({ excludeNamespace: ['shop'] })],
      'spec.dependents.namespaces': [narrowed({ namespaces: null })],
      'spec.dependents.selector.matchLabel': [narrowed({ selector: { matchLabel: { a: 'b' } } })],
      'spec.dependents.selector.matchLabels.a': [narrowed({ selector: { matchLabels: { a: null } } })],
      'spec.owners[0].retainif': [{ ...SPEC, owners: [{ ...SPEC.owners[0], retainif: 'true' }] }],
      'spec.owners[0].name.pattern': [{ ...SPEC, owners: [{ kind: 'Pod', name: { label: 'a', pattern: null } }] }],
      'spec.selector': [{ ...SPEC, selector: {} }],
      keepIfUsedBy: [SPEC, { keepIfUsedBy: [] }],
    };
    for (const [i, given] of Object.values(mistakes).entries()) await create(policy(`wrong-${i}`, ...given));
    for (const [i, field] of Object.keys(mistakes).entries()) {
      const { ready, policies } = await observed(`wrong-${i}`);
      expect([ready.message.split(': ')[0], policies]).toEqual([field, []]);
    }
    expect(await inForce()).toEqual(['main']);
  });

  describe('a null that client-side `kubectl apply` drops', () => {
    const [link] = SPEC.owners;
    const dependents = (more) => ({ ...SPEC, dependents: { ...SPEC.dependents, ...more } });
    const packed = (more) => ({ pack: 'reflector', dependents: more });
    /** The field, a spec that has a given value there, and a good value. */
    const CASES = [
      ['dependents.namespaces', (namespaces) => dependents({ namespaces }), ['shop']],
      ['dependents.clusters', (clusters) => dependents({ clusters }), ['hub']],
      ['dependents.excludeNamespaces', (excludeNamespaces) => dependents({ excludeNamespaces }), ['prod']],
      ['dependents.scope', (scope) => dependents({ scope }), 'Namespaced'],
      ['dependents.where', (where) => dependents({ where }), 'false'],
      ['dependents.selector', (selector) => dependents({ selector }), { matchLabels: { a: 'b' } }],
      ['dependents.selector.matchLabels', (matchLabels) => dependents({ selector: { matchLabels } }), { a: 'b' }],
      ['dependents.selector.matchLabels.a', (a) => dependents({ selector: { matchLabels: { a } } }), 'b'],
      ['owners[0].retainIf', (retainIf) => ({ ...SPEC, owners: [{ ...link, retainIf }] }), 'true'],
      ['keepIfUsedBy', (keepIfUsedBy) => ({ ...SPEC, keepIfUsedBy }), [{ kind: 'Pod', picks: 'true' }]],
      ['budget.deletions', (deletions) => ({ ...SPEC, budget: { deletions } }), 1],
      ['grace', (grace) => ({ ...SPEC, grace }), '7d'],
      ['dependents.namespaces', (namespaces) => packed({ namespaces }), ['shop']],
    ];
    const names = CASES.map((_, i) => `null-${i}`);
    const listOf = (specOf) =>
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: CASES.map((each, i) => policy(names[i], specOf(each))) });
    const [NULLS, VALUES] = [listOf(([, specWith]) => specWith(null)), listOf(([, specWith, good]) => specWith(good))];
    const ours = async () => (await status()).policyCluster.objects.filter(({ name }) => names.includes(name));
    const digests = async () =>
      (await status()).policies.filter(({ name }) => name.startsWith('null-')).map(({ digest }) => digest);

    async function apply(list, ending) {
      k.kubectl(['apply', '-f', '-'], list);
      const problemOf = ([field]) =>
        ending &&
        expect.stringMatching(`^spec\\.${field.replace(/[.[\]]/g, '\\$&')}: (has no value|is not allowed).*${ending}`);
      const problems = async () => new Map((await ours()).map(({ name, problem }) => [name, problem]));
      const wanted = new Map(CASES.map((each, i) => [names[i], problemOf(each)]));
      await until('the verdicts', async () => (expect(await problems()).toEqual(wanted), true), 20_000);
    }
    afterEach(async () => {
      k.kubectl(['delete', '--wait=false', '-f', '-'], NULLS);
      await until('them to go', async () => (await ours()).length === 0);
    });

    test('makes a new policy invalid, and an edit leave the last good version', async () => {
      await apply(NULLS, 'no version is in force');
      expect([(await get(names[0])).spec, await digests()]).toEqual([SPEC, []]);
      await apply(VALUES);
      const good = await digests();
      expect(good).toContain(digestOf(policy(names[0], dependents({ namespaces: ['shop'] }))));
      await apply(NULLS, 'the last good version');
      expect(await digests()).toEqual(good);
    });

    test('is seen to come and go, though the spec stays the same, and yields to a later value', async () => {
      const without = listOf(() => SPEC);
      await apply(without);
      await apply(NULLS, 'the last good version');
      await until('its status', async () => (await get(names[0])).status.conditions[0].reason === 'Invalid');
      await edit(names[0], { spec: { dependents: { namespaces: ['shop'] } } });
      expect((await observed(names[0])).ready.status).toBe('True');
      await apply(without);
    });
  });

  test('OverlappingOwners tells of objects that several owners pick', async () => {
    await k.make('ServiceAccount', 'shop/too');
    await create(
      policy('picked', { ...SPEC, owners: [{ kind: 'ServiceAccount', picks: 'object.metadata.name == "owned"' }] }),
    );
    await observed('picked');
    const { conditions } = await counted('picked', (each) => each.conditions[1].status === 'True');
    expect(conditions[1]).toMatchObject({ type: 'OverlappingOwners', message: expect.stringContaining('1 object') });
    await must('DELETE', `${PATH}/picked`);
    await until('the removal', async () => !(await inForce()).includes('picked'));
  });

  test("a planner's own policy wins its name, and a replica without it does not undo that", async () => {
    const taken = packDocuments('reflector')[0].metadata.name;
    await create(policy(taken));
    await observed(taken);
    await replaceOldestPlanner({ pack: ['reflector'] });
    const lost = await counted(taken, (each) => each.conditions[0].reason === 'NameTaken');
    expect(lost.digest).toBeUndefined();
    for (const grace of ['1m', '2m']) {
      await edit('main', { spec: { grace } });
      await observed('main');
      expect((await status()).policies.find(({ name }) => name === taken).source).toBe('pack');
    }
    await replaceOldestPlanner();
    await counted(taken, (each) => each.digest === digestOf(policy(taken)));
  });

  test('policies stay while their kind is not served', async () => {
    const before = await inForce();
    const serve = (value) =>
      must(
        'PATCH',
        '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/ownershippolicies.gleaner.dev',
        [{ op: 'replace', path: '/spec/versions/0/served', value }],
        { 'content-type': 'application/json-patch+json' },
      );
    await serve(false);
    await until('the problem', async () => (await status()).policyCluster.problem, 60_000);
    expect(await inForce()).toEqual(before);
    await serve(true);
    await until('a list', async () => !(await status()).policyCluster.problem);
  });

  test('every shipped pack comes back from the API server as it was, in full and in the short form', async () => {
    for (const { name } of PACKS)
      for (const document of [...packDocuments(name), policy(name, { pack: name, ownerCluster: { label: 'hub' } })]) {
        const sent = { ...document, metadata: { name: `dry-${document.metadata.name}` } };
        const back = await must('POST', `${PATH}?dryRun=All&fieldValidation=Strict`, sent);
        expect(back.spec).toEqual(document.spec);
        if (!document.spec.pack) expect(digestOf(back)).toBe(digestOf(document));
      }
    await create(policy('short', { pack: 'reflector', mode: 'Approve' }));
    expect(await observed('short')).toMatchObject({ mode: 'Approve', ready: { status: 'True' } });
  });

  test('deleting the CRD deletes its objects, and so their policies', async () => {
    k.kubectl(['delete', '--wait=false', '-f', '-'], CRD);
    await until('no policies', async () => (await inForce()).length === 0);
  });
});

describe('the order of lists', () => {
  const from = (reading, more) => ({ cluster: 'hub', watcher: reading, fingerprint: 'known', reading, ...more });
  const started = (reading, more) => message('dev.gleaner.policies.started', 0, from(reading, more));
  const objectsOf = (names) =>
    names.map((name) => ({ name, uid: name, generation: 1, body: JSON.stringify({ spec: SPEC }) }));
  const listed = (reading, names, more) =>
    message('dev.gleaner.policies.listed', 0, from(reading, { objects: objectsOf(names), ...more }));
  const offer = (cluster) => database.transaction((sql) => offerPolicies(sql, { entries: [], packed: [], cluster }));
  async function after(...messages) {
    await database.transaction((sql) => takeEvents(sql, { messages, unreadable: [] }));
    await database.transaction(settlePolicies);
    return inForce();
  }

  beforeAll(async () => {
    database = await openServer(await postgres.createDatabase());
    await offer('hub');
  });
  afterAll(() => database.close());

  test('an older list does not replace a newer one, even if its messages repeat', async () => {
    expect(await after(started('a'), started('b'), listed('b', ['new']), listed('a', ['old']))).toEqual(['new']);
    expect(await after(started('a'), listed('a', ['old']))).toEqual(['new']);
  });

  test('a list that was under way does not bring a deleted policy back', async () => {
    const deleted = message('dev.gleaner.policies.deleted', 0, { cluster: 'hub', watcher: 'w', uids: ['new'] });
    expect(await after(started('c'), deleted, listed('c', ['new']))).toEqual([]);
  });

  test('another cluster has no say, under this name or its own', async () => {
    await after(started('d'), listed('d', ['ours']));
    for (const other of [{ fingerprint: 'foreign' }, { cluster: 'edge' }])
      expect(await after(started('e', other), listed('e', ['theirs'], other))).toEqual(['ours']);
    expect((await status()).policyCluster.problem).toMatch(/another cluster/);
  });

  test('a planner that starts parses the objects again, and otherwise an unchanged one is left as it was', async () => {
    const mode = async () => (await status()).policies[0].mode;
    await database.read((sql) =>
      sql.rows(
        `update policy_sources set admissions = jsonb_set(admissions, '{0,good,documents,0,spec,mode}', '"Approve"')`,
      ),
    );
    await after();
    expect(await mode()).toBe('Approve');
    await offer('hub');
    expect(await mode()).toBe('Audit');
  });

  test('without the flag the objects are forgotten, and do not come back unread', async () => {
    await offer(undefined);
    expect(await after(started('f'), listed('f', ['ours']))).toEqual([]);
    await offer('hub');
    expect(await inForce()).toEqual([]);
    expect((await status()).policyCluster.problem).toMatch(/no watcher is reading it/);
  });
});
