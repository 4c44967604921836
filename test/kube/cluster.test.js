import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { loadClusters, pinned } from '#kube';
import { TOKENS, closeAll, freePort, startCluster, tempDir, until } from '../lab/index.js';
import { certificateAuthority, clientCertificate } from '../support/certificate.js';
import { startGateway } from '../support/gateway.js';
import { CONFIG_MAP, METADATA, SECRET, collect, failureOf, kindInfo } from '../support/kube.js';

const FULL = { metadataOnly: false };
const identity = clientCertificate('certified', 'system:masters');
const opened = [];
let lab, cluster, dir;

function write(name, content, mode) {
  writeFileSync(join(dir, name), content, { mode });
  return join(dir, name);
}

async function open(user, server = {}, env = {}) {
  const address = { server: `https://127.0.0.1:${lab.port}`, 'certificate-authority': 'ca.crt', ...server };
  const config = {
    'current-context': 'main',
    contexts: [{ name: 'main', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: address }],
    users: [{ name: 'u', user }],
  };
  opened.push(await loadClusters({ kubeconfig: write('kubeconfig', JSON.stringify(config)) }, env));
  return opened.at(-1).get('main');
}

const itemsOf = async (kind, options) => (await collect(cluster.list(kind, options))).flatMap((page) => page.items);
const namesOf = async (kind, options) => (await itemsOf(kind, options)).map(({ metadata }) => metadata.name);

beforeAll(async () => {
  dir = tempDir();
  // The most that the server allows: it tells one request in fifty to use another connection.
  const apiserverFlags = { 'client-ca-file': write('client.crt', identity.cert), 'goaway-chance': 0.02 };
  lab = await startCluster('main', { apiserverFlags });
  write('ca.crt', lab.ca);
  cluster = await open({ token: TOKENS.admin });
});
afterAll(async () => {
  opened.forEach((clusters) => clusters.close());
  await closeAll();
});

describe('reading', () => {
  test('the catalogue holds what can be listed, and is one object until it changes', async () => {
    const first = await cluster.discover();
    const kinds = first.kinds.map(({ kind }) => kind);
    expect(first.kinds).toContainEqual({ ...CONFIG_MAP, shortNames: ['cm'] });
    expect(first.kinds.find(({ kind }) => kind === 'ComponentStatus')).toMatchObject({ watchable: false });
    expect(kinds).not.toContain('Binding');
    expect(new Set(kinds).size).toBe(kinds.length);
    expect(await cluster.discover()).toBe(first);

    await lab.define('Modern.kube.test', 'Cluster', ['v1', 'v2']);
    await lab.define('Antique.kube.test', 'Namespaced', ['v1alpha1']);
    const custom = async () => (await cluster.discover()).kinds.filter(({ kind }) => kind.endsWith('.kube.test'));
    await until('both kinds', async () => (await custom()).length === 2);
    expect(await custom()).toMatchObject([
      { kind: 'Antique.kube.test', version: 'v1alpha1', namespaced: true },
      { kind: 'Modern.kube.test', version: 'v2', namespaced: false },
    ]);
  });

  test('a broken aggregated API is stale, and its objects are not absent', async () => {
    const service = await lab.make('APIService.apiregistration.k8s.io', 'v1.broken.test', {
      spec: {
        group: 'broken.test',
        version: 'v1',
        groupPriorityMinimum: 100,
        versionPriority: 1,
        insecureSkipTLSVerify: true,
        service: { namespace: 'default', name: 'missing' },
      },
    });
    await until('staleness', async () => (await cluster.discover()).staleGroups.includes('broken.test'));
    await expect(cluster.get(kindInfo('Thing.broken.test', 'things'), 'default', 'a', FULL)).rejects.toThrow(/503|404/);
    await lab.remove(service);
  });

  test('the fingerprint is the UID of kube-system', async () => {
    expect(await cluster.fingerprint()).toBe((await lab.read({ url: '/api/v1/namespaces/kube-system' })).metadata.uid);
  });

  test('a list has all its pages from one moment', async () => {
    await lab.make('Namespace', 'paged');
    const made = (i) => ({ metadata: { namespace: 'paged', name: `c${i}` }, data: { i: `${i}` } });
    await Promise.all(Array.from({ length: 620 }, (_, i) => cluster.create(CONFIG_MAP, made(i))));
    const pages = [];
    for await (const page of cluster.list(CONFIG_MAP, { ...FULL, namespace: 'paged' }))
      if (pages.push(page) === 1) await lab.make('ConfigMap', 'paged/late');
    expect(pages.map(({ items, remaining }) => [items.length, remaining])).toEqual([
      ...[520, 420, 320, 220, 120, 20].map((remaining) => [100, remaining]),
      [20, undefined],
    ]);
    expect(pages[1].resourceVersion).toBe(pages[0].resourceVersion);
    expect(pages[0].items[0]).toMatchObject({ apiVersion: 'v1', kind: 'ConfigMap', data: { i: '0' } });
  });

  test('metadata comes without the rest, and an empty list is empty', async () => {
    await lab.make('Secret', 'meta/a', { stringData: { password: 'hunter2' } });
    const [listed] = await itemsOf(SECRET, { ...METADATA, namespace: 'meta' });
    expect(Object.keys(listed).sort()).toEqual(['apiVersion', 'kind', 'metadata']);
    expect(await cluster.get(SECRET, 'meta', 'a', METADATA)).toEqual(listed);
    expect(await itemsOf(SECRET, { ...METADATA, namespace: 'nowhere' })).toEqual([]);
  });

  test('odd names stay names, in paths and in selectors', async () => {
    const role = kindInfo('Role.rbac.authorization.k8s.io', 'roles');
    const names = ['a', 'a?x=1#y', 'a,metadata.namespace=odd', 'a\\', 'é ü&+', 'a:b'];
    for (const [i, name] of names.entries()) await lab.make(role.kind, `odd/${name}`, { labels: { 'x.io/i': `${i}` } });
    for (const [i, name] of [...names.entries()].reverse()) {
      expect(await namesOf(role, { ...METADATA, name })).toEqual([name]);
      expect(await namesOf(role, { ...METADATA, labels: { 'x.io/i': `${i}` } })).toEqual([name]);
      const { metadata } = await cluster.get(role, 'odd', name, METADATA);
      expect(await cluster.delete(role, 'odd', name, metadata)).toBe('Deleted');
      expect(await namesOf(role, { ...METADATA, namespace: 'odd' })).toHaveLength(i);
    }
  });

  test('only a missing object is absent, never a missing kind, version or group', async () => {
    const pre = { uid: 'u', resourceVersion: '1' };
    await lab.define('Served.absent.test');
    const served = kindInfo('Served.absent.test', 'serveds');
    for (const kind of [CONFIG_MAP, served])
      for (const namespace of ['default', 'nowhere']) {
        expect(await cluster.get(kind, namespace, 'a', METADATA)).toBeUndefined();
        expect(await cluster.delete(kind, namespace, 'a', pre)).toBe('Gone');
        expect(await cluster.patch(kind, namespace, 'a', {})).toBe('Gone');
      }
    for (const kind of [
      kindInfo('No', 'nos'),
      kindInfo('No.apps', 'nos'),
      kindInfo('No.no.test', 'nos'),
      { ...served, version: 'v9' },
    ]) {
      const failure = { status: 404, message: expect.stringMatching(/not served/) };
      await expect(cluster.get(kind, 'default', 'a', METADATA)).rejects.toMatchObject(failure);
      await expect(cluster.delete(kind, 'default', 'a', pre)).rejects.toMatchObject(failure);
      await expect(itemsOf(kind, METADATA)).rejects.toMatchObject(failure);
    }
  });

  test('a watch gives what happened after its version', async () => {
    const [{ resourceVersion }] = await collect(cluster.list(SECRET, METADATA));
    const secret = await lab.make('Secret', 'default/watched');
    await lab.patch(secret, { metadata: { labels: { a: 'b' } } });
    await lab.remove(secret);
    const types = [];
    for await (const events of cluster.watch(SECRET, resourceVersion, METADATA))
      if (types.push(...events.filter((event) => event.object).map(({ type }) => type)) === 3) break;
    expect(types).toEqual(['ADDED', 'MODIFIED', 'DELETED']);
  });
});

describe('writing', () => {
  test('each delete is made once and each watch sees it, though the server keeps sending GOAWAY', async () => {
    const same = pinned(cluster, await cluster.fingerprint());
    const times = (count, work) => Promise.all(Array.from({ length: count }, (_, i) => work(i)));
    const [last, ...others] = await times(300, (i) =>
      same.create(SECRET, { metadata: { namespace: 'default', name: `many-${i}` } }),
    );
    const remove = ({ metadata }) => same.delete(SECRET, 'default', metadata.name, metadata);
    expect(await Promise.all(others.map(remove))).toEqual(others.map(() => 'Deleted'));

    const [{ resourceVersion }] = await collect(same.list(SECRET, METADATA));
    const seen = times(350, async () => {
      for await (const events of same.watch(SECRET, resourceVersion, METADATA))
        for (const { type, object } of events) if (type === 'DELETED') return object.metadata.name;
    });
    expect(await remove(last)).toBe('Deleted');
    expect(await seen).toEqual(Array(350).fill('many-0'));
  });

  test('a delete needs both preconditions to hold', async () => {
    const made = await lab.make('ConfigMap', 'default/doomed');
    const { metadata } = await lab.read(made);
    const remove = (pre) => cluster.delete(CONFIG_MAP, 'default', 'doomed', { ...metadata, ...pre });
    expect([await remove({ uid: 'other' }), await remove({ resourceVersion: '1' })]).toEqual(['Conflict', 'Conflict']);
    expect(await lab.exists(made)).toBe(true);
    expect([await remove(), await remove()]).toEqual(['Deleted', 'Gone']);
  });

  test('a delete propagates in the background, even where orphaning is the default', async () => {
    const job = await lab.make('Job.batch', 'default/job');
    const kind = kindInfo('Job.batch', 'jobs');
    expect(await cluster.delete(kind, 'default', 'job', (await lab.read(job)).metadata)).toBe('Deleted');
    expect(await cluster.get(kind, 'default', 'job', METADATA)).toBeUndefined();
  });

  test('create and patch', async () => {
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name: 'made' } };
    await cluster.create(CONFIG_MAP, object, { dryRun: true });
    const { resourceVersion } = (await cluster.create(CONFIG_MAP, object)).metadata;
    expect(await cluster.create(CONFIG_MAP, object)).toBe('Exists');
    const patch = (a) => cluster.patch(CONFIG_MAP, 'default', 'made', { metadata: { resourceVersion }, data: { a } });
    expect([await patch('é'), await patch('2')]).toEqual(['Patched', 'Conflict']);
    expect((await cluster.get(CONFIG_MAP, 'default', 'made', FULL)).data).toEqual({ a: 'é' });
  });

  test('a refused patch does not quote the object', async () => {
    await lab.make('ConfigMap', 'default/quoted', { data: { password: 'hunter2' } });
    const error = await failureOf(cluster.patch(CONFIG_MAP, 'default', 'quoted', { data: { a: 1 } }));
    expect(error.status).toBe(422);
    expect(error.message).not.toMatch(/hunter2/);
  });
});

describe('connecting', () => {
  const base64 = (text) => Buffer.from(text).toString('base64');
  const works = async (other) => expect(await other.fingerprint()).toBe(await cluster.fingerprint());
  const plugin = (name, script) => {
    write(name, `#!${process.execPath}\nconst fs = require('fs');\n${script}`, 0o700);
    return { command: `./${name}`, apiVersion: 'client.authentication.k8s.io/v1' };
  };

  test.each([
    ['a wrong token', { token: 'hunter2' }, {}, /not accepted \(401\); log in again/],
    ['no rights', { token: TOKENS.limited }, {}, /forbidden \(403: .*User "limited" cannot get/],
    ['impersonation', { token: TOKENS.admin, as: 'nobody' }, {}, /User "nobody" cannot get/],
    ['an unknown authority', {}, { 'certificate-authority': '' }, /TLS with https:.* failed .*SSL_CERT_FILE/],
    ['another name', {}, { 'tls-server-name': 'other.test' }, /TLS with https:.* failed/],
    ['a missing file', { tokenFile: 'missing' }, {}, /cannot read ".*missing" \(ENOENT\)/],
    ['a damaged key', { 'client-key-data': base64('hunter2') }, {}, /credentials cannot be used/],
    ['a damaged token', { token: 'hunter2\nx' }, {}, /credentials cannot be used/],
    ['a missing plugin', { exec: { command: './missing', installHint: 'brew it' } }, {}, /not found; brew it/],
  ])('%s is explained in one line', async (_, user, server, pattern) => {
    const { message } = await failureOf((await open(user, server)).fingerprint());
    expect(message).toMatch(pattern);
    expect(message).toMatch(/^cluster main: .*; .*$/);
    expect(message).not.toMatch(/hunter2/);
  });

  test('an anonymous user, whom the server sends a GOAWAY for each request, gets every answer', async () => {
    const other = await open({});
    const errors = await Promise.all(Array.from({ length: 100 }, () => failureOf(other.fingerprint())));
    expect(errors.map(({ status }) => status)).toEqual(Array(100).fill(403));
  });

  test('a closed port is unreachable', async () => {
    const other = await open({}, { server: `https://127.0.0.1:${await freePort()}` });
    await expect(other.discover()).rejects.toThrow(/cannot reach https:.*ECONNREFUSED/);
  });

  test('with a certificate, an impersonated group, an auth provider, or no verification', async () => {
    await works(await open({ 'client-certificate': 'client.crt', 'client-key-data': base64(identity.key) }));
    await works(await open({ token: TOKENS.admin, as: 'nobody', 'as-groups': ['a', 'system:masters'] }));
    await works(await open({ 'auth-provider': { name: 'file', config: { tokenFile: write('t', TOKENS.admin) } } }));
    await works(await open({ token: TOKENS.admin }, { 'certificate-authority': '', 'insecure-skip-tls-verify': true }));
  });

  describe('behind a gateway with a chain of certificates', () => {
    const root = certificateAuthority('root');
    const [issuer, sibling] = ['issuer', 'sibling'].map((name) => certificateAuthority(name, root));
    const leaf = issuer.issue('gateway');
    let server;
    beforeAll(async () => {
      server = `https://127.0.0.1:${await startGateway(lab, { ...leaf, cert: leaf.cert + issuer.cert })}`;
    });
    const trusting = (ca, env) =>
      open({ token: TOKENS.admin }, { server, 'certificate-authority': ca ? write('trusted', ca.cert) : '' }, env);
    const refused = async (other) => expect(other.fingerprint()).rejects.toThrow(/TLS with .* failed/);

    test('the kubeconfig may trust any link of it, and nothing beside it', async () => {
      for (const ca of [root, issuer, leaf]) await works(await trusting(ca));
      for (const ca of [sibling, issuer.issue('other')]) await refused(await trusting(ca));
    });

    test("the system's authorities count, unless the kubeconfig names one", async () => {
      const folder = tempDir();
      const file = join(folder, 'company.pem');
      writeFileSync(file, `# Ours.\n${sibling.cert}${issuer.cert}`);
      for (const env of [
        { SSL_CERT_FILE: file },
        { SSL_CERT_DIR: `${dir}/none:${folder}` },
        { NODE_EXTRA_CA_CERTS: file },
      ])
        await works(await trusting(undefined, env));
      await refused(await trusting(undefined));
      await refused(await trusting(sibling, { SSL_CERT_FILE: file }));
    });
  });

  test('a token file is read again after a 401', async () => {
    write('token', 'expired');
    const other = await open({ tokenFile: 'token' });
    await expect(other.fingerprint()).rejects.toMatchObject({ status: 401 });
    write('token', `${TOKENS.admin}\n`);
    await until('the new token', () => other.fingerprint(), 10_000);
    await works(other);
  });

  test('a plugin runs once for many calls, and once more when its token is refused', async () => {
    const log = write('runs', '');
    const exec = plugin(
      'login.cjs',
      `const token = fs.readFileSync(process.argv[2], 'utf8') ? process.env.TOKEN : 'expired';
       fs.appendFileSync(process.argv[2], JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.cluster.server + '\\n');
       console.log(JSON.stringify({ status: { token } }));`,
    );
    const env = [{ name: 'TOKEN', value: TOKENS.admin }];
    const other = await open({ exec: { ...exec, args: [log], env, provideClusterInfo: true } });
    await Promise.all(Array.from({ length: 50 }, () => works(other)));
    expect(readFileSync(log, 'utf8')).toBe(`${other.server}\n`.repeat(2));
  });

  test('a plugin may give a certificate, and what a broken one prints is not repeated', async () => {
    const status = { clientCertificateData: identity.cert, clientKeyData: identity.key };
    await works(await open({ exec: plugin('cert.cjs', `console.log(JSON.stringify(${JSON.stringify({ status })}))`) }));
    for (const [script, fault] of [
      ['console.log("hunter2")', /printed no ExecCredential/],
      ['throw "hunter2"', /failed \(1\)/],
    ]) {
      const { message } = await failureOf((await open({ exec: plugin('bad.cjs', script) })).fingerprint());
      expect(message).toMatch(fault);
      expect(message).not.toMatch(/hunter2/);
    }
  });

  test.each(['http', 'socks5'])('through a %s proxy, on shared connections', async (scheme) => {
    let tunnels = 0;
    const tunnel = (client, greeting) => {
      tunnels++;
      const upstream = connect(lab.port, '127.0.0.1').on('error', () => {});
      client.on('error', () => {}).on('close', () => upstream.destroy());
      client.write(greeting);
      client.pipe(upstream).pipe(client);
    };
    const socks = async (client) => {
      await once(client, 'data');
      client.write(Buffer.of(5, 0));
      await once(client, 'data');
      tunnel(client, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    };
    const proxy =
      scheme === 'http'
        ? createHttpServer().on('connect', (_, client) => tunnel(client, 'HTTP/1.1 200 OK\r\n\r\n'))
        : createServer(socks);
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    const through = { 'proxy-url': `${scheme}://127.0.0.1:${proxy.address().port}` };
    const old = await open({ token: TOKENS.admin }, through, { DISABLE_HTTP2: '1' });
    for (let i = 0; i < 3; i++) await works(old);
    expect(tunnels).toBe(1);
    const other = await open({ token: TOKENS.admin }, through);
    await Promise.all(Array.from({ length: 30 }, () => works(other)));
    // Each GOAWAY can cost one more.
    expect(tunnels).toBeLessThan(10);
    for (const server of [{ 'tls-server-name': 'other.test' }, { 'certificate-authority': '' }])
      await expect((await open({}, { ...through, ...server })).fingerprint()).rejects.toThrow(/TLS with .* failed/);
    const damaged = await open({ 'client-key-data': base64('hunter2') }, through);
    await expect(damaged.fingerprint()).rejects.toThrow(/credentials cannot be used/);
    for (const each of [old, other]) each.close();
    proxy.close();
  });
});
