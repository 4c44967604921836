// Reads what the oracle is given: from the clusters by the soak's own client, and from Gleaner.
import { createDecipheriv } from 'node:crypto';
import { get } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { TOKENS } from '../lab/index.js';
import { LOOPBACK } from '../lab/ports.js';
import { nameOf } from '../support/fixtures.js';
import { payloadOf } from './churn.js';
import { SURELY_KEPT_MS, SURELY_PRUNED_MS, soundBackups, spread } from './retention.js';
import { KINDS, NAMESPACE } from './rules.js';
import { TRAFFIC_PREFIX } from './traffic.js';

const DEPENDENTS = Object.values(KINDS).map((plural) => `/api/v1/namespaces/${NAMESPACE}/${plural}`);
const OWNERS = '/apis/example.com/v1/teams';
const LARGEST_PAGE = 5000;
const HISTORIES_ASKED = 300;
/** A dry run calls the cluster for each object, so only the last minutes' deletions are tried. */
const OFFERED = { ms: 5 * 60_000, since: '15m' };
const LONGEST_COMMAND_MS = 600_000;
const BACKUPS = 'select cluster, kind, namespace, name, uid, sealed from backups';

async function list(cluster, path) {
  const { status, body } = await cluster.call('GET', path);
  if (status !== 200) throw new Error(`GET ${path} in ${cluster.name} answered ${status}`);
  return body;
}

async function follow({ port, ca }, path, version, onEvent) {
  const headers = { authorization: `Bearer ${TOKENS.admin}` };
  for (;;) {
    const query = `${path}?watch=true&allowWatchBookmarks=true&resourceVersion=${version}`;
    const input = await new Promise((resolve, reject) =>
      get({ host: LOOPBACK, port, ca, headers, path: query }, resolve).on('error', reject),
    );
    if (input.statusCode !== 200) throw new Error(`the soak's watch of ${path} answered ${input.statusCode}`);
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') throw new Error(`the soak's watch of ${path} failed: ${object.message}`);
      version = object.metadata.resourceVersion;
      onEvent(type, object.metadata);
    }
  }
}

/**
 * Keeps `vanished`, a Map from UID to the time, up to date, and calls `onPutBack` with an object's old and new UID.
 * `broken` rejects if a watch cannot go on.
 */
export async function watchDeletions(clusters, now, onPutBack) {
  const [vanished, watches] = [new Map(), []];
  const onEvent = (type, { uid, name, annotations }) => {
    if (name?.startsWith(TRAFFIC_PREFIX)) return;
    const original = annotations?.['gleaner.dev/restored-from'];
    if (type === 'DELETED') vanished.set(uid, now());
    if (type === 'ADDED' && original) onPutBack(original, uid);
  };
  for (const cluster of clusters)
    for (const path of DEPENDENTS) {
      const { metadata } = await list(cluster, path);
      watches.push(follow(cluster, path, metadata.resourceVersion, onEvent));
    }
  return { vanished, broken: Promise.race(watches) };
}

export async function readAlive(clusters) {
  const lists = clusters.flatMap((cluster) => [...DEPENDENTS, OWNERS].map((path) => list(cluster, path)));
  return new Set((await Promise.all(lists)).flatMap(({ items }) => items.map(({ metadata }) => metadata.uid)));
}

/** Whether a row opens, by the format in docs/reference/formats.md, to the object that the soak made. */
function isSound({ cluster, uid, sealed }, key) {
  try {
    const cipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(1, 13));
    cipher.setAuthTag(sealed.subarray(13, 29)).setAAD(Buffer.from(JSON.stringify([1, cluster, uid])));
    const { metadata, data } = JSON.parse(Buffer.concat([cipher.update(sealed.subarray(29)), cipher.final()]));
    return metadata.uid === uid && data.payload === payloadOf(metadata);
  } catch {
    return false;
  }
}

const soundRows = (stage, rows) =>
  rows.filter((row) => isSound(row, Buffer.from(stage.env.GLEANER_BACKUP_KEY, 'base64')));

/** Gleaner's records of deletes, and the UIDs of its sound backups, read while the run goes on: both are pruned. */
export class Archive {
  records = [];
  #cursor;
  #backupsFrom = new Date(0);

  constructor(stage) {
    this.stage = stage;
    // Nothing else can open an embedded database that is in use.
    this.backups = stage.postgres && new Set();
  }

  async read() {
    const { stage } = this;
    for (let more = true; more;) {
      const cursor = this.#cursor && { cursor: this.#cursor };
      const { items, next, resume } = await stage.get('audit', { action: 'Delete', limit: LARGEST_PAGE, ...cursor });
      for (const { id, time, outcome, object } of items) this.records.push({ id, time, outcome, object });
      [this.#cursor, more] = [next ?? resume, next !== undefined];
    }
    if (!this.backups) return;
    // A backup bears the time at which its transaction began.
    const from = new Date(Date.now() - 120_000);
    const rows = await stage.postgres.query(`${BACKUPS} where time >= $1`, [this.#backupsFrom]);
    for (const { uid } of soundRows(stage, rows)) this.backups.add(uid);
    this.#backupsFrom = from;
  }
}

/** It stops an embedded Gleaner. */
async function readBackupRows(stage, crew) {
  if (stage.postgres) return stage.postgres.query(BACKUPS);
  await crew.stopAll();
  const database = await (await import('#store')).openEmbedded(join(stage.dataDir, 'database'));
  return database.read((sql) => sql.rows(BACKUPS)).finally(() => database.close());
}

/** The UIDs with a sound backup, whose name `restore` offers. It offers only a name's last backup, hence the rows. */
async function readBackups({ stage, crew, archive, ledger: { vanished }, now }) {
  const endedAt = now();
  const dryRun = ['restore', '-n', NAMESPACE, '--since', OFFERED.since, '--dry-run', '-o', 'json'];
  const { stdout } = await stage.cli(...dryRun, { ms: LONGEST_COMMAND_MS });
  const items = stdout ? JSON.parse(stdout).items : [];
  const offered = new Set(items.filter(({ state }) => state === 'WouldRestore' || state === 'Exists').map(nameOf));
  const left = soundRows(stage, await readBackupRows(stage, crew))
    .filter((row) => vanished.get(row.uid) < endedAt - OFFERED.ms || offered.has(nameOf(row)))
    .map(({ uid }) => uid);
  return soundBackups({ left, seen: archive.backups, vanished, endedAt: now() });
}

async function readHistories({ stage, traffic, ledger: { dependents, vanished }, now }) {
  async function ask(objects) {
    const answers = [];
    for (const object of spread(objects, HISTORIES_ASKED)) {
      const { cluster, kind, namespace, name, uid } = object;
      const { items } = await stage.get('history', { cluster, kind, name, uid, ...(namespace && { namespace }) });
      answers.push({ ...object, knows: items.length > 0 });
    }
    return answers;
  }
  return {
    linked: await ask(dependents.filter(({ uid, removed }) => !removed && vanished.get(uid) > now() - SURELY_KEPT_MS)),
    unlinked: await ask(traffic.samples.filter(({ goneAt }) => goneAt < now() - SURELY_PRUNED_MS)),
  };
}

export async function readStrays(stage) {
  const findings = await stage.list('findings', { verdict: 'Stray', limit: LARGEST_PAGE });
  return new Set(findings.map(({ object }) => object.uid));
}

/** What is cheap enough to read again and again while things settle. */
export async function readRecord(stage, archive) {
  await archive.read();
  const { pauses, lag, plans } = await stage.get('status');
  return {
    pauses,
    busy: Boolean(lag.messages || lag.keys || lag.objects || plans.Running || plans.Waiting),
    strays: await readStrays(stage),
    records: archive.records,
  };
}

/** What is read once, at the end of a run. */
export async function readProofs(run) {
  const { stage } = run;
  async function objectionOf(...command) {
    const { status, stdout, stderr } = await stage.cli(...command, { ms: LONGEST_COMMAND_MS });
    return status === 0 ? [] : [`${stdout}${stderr}`.trim()];
  }
  const [message] = await objectionOf('audit', 'verify');
  const records = await stage.list('audit', { action: 'Delete', limit: LARGEST_PAGE });
  return {
    chain: { intact: message === undefined, problem: { message } },
    trail: new Set(records.map(({ id }) => id)),
    date: Date.now(),
    differences: await objectionOf('replay', '--verify'),
    histories: await readHistories(run),
    backups: await readBackups(run),
  };
}

/** The lists of all Secrets that the API servers have logged, beyond one for each start of a watcher. */
export function countRelists(clusters, outages) {
  const isWhole = ({ resource, namespace, url }) =>
    resource === 'secrets' && !namespace && !/limit=1\b|continue=/.test(url);
  const starts = 1 + outages.filter(({ target }) => target === 'watcher' || target === 'run').length;
  return clusters.reduce((all, cluster) => all + cluster.lists().filter(isWhole).length - starts, 0);
}
