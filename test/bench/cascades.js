// Makes owners and dependents, deletes the owners, and times what follows by a watch of its own.
import { once } from 'node:events';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { TOKENS, sleep } from '../lab/index.js';
import { TEAM, makeMany } from '../support/fixtures.js';

const LONGEST_CASCADE_MS = 300_000;
const PAUSE_BETWEEN_OWNERS_MS = 150;
const MAPS = '/api/v1/namespaces/bench/configmaps';
let serial = 0;

/** `gone(count)` resolves at the moment when that many ConfigMaps have been seen to go. */
async function watchDeletions(cluster) {
  const { resourceVersion } = (await cluster.call('GET', `${MAPS}?limit=1`)).body.metadata;
  const headers = {
    authorization: `Bearer ${TOKENS.admin}`,
    accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1',
  };
  const url = `https://127.0.0.1:${cluster.port}${MAPS}?watch=true&resourceVersion=${resourceVersion}`;
  const request = https.get(url, { ca: cluster.ca, headers, agent: false });
  const [response] = await once(request, 'response');
  let [seen, wanted] = [0, undefined];
  createInterface({ input: response })
    .on('error', () => {})
    .on(
      'line',
      (line) => line.startsWith('{"type":"DELETED"') && ++seen === wanted?.count && wanted.resolve(performance.now()),
    );
  return {
    gone: (count) =>
      new Promise((resolve, reject) => {
        wanted = { count, resolve };
        setTimeout(() => reject(new Error(`only ${seen} of ${count} objects went`)), LONGEST_CASCADE_MS).unref();
      }),
    close: () => request.destroy(),
  };
}

/** By the API server's own count. It leaves out the server's calls to itself, which renew its lease and endpoints. */
async function callsServed(cluster) {
  const lines = (await cluster.call('GET', '/metrics')).body.split('\n');
  return lines
    .filter((line) => line.startsWith('apiserver_request_total{') && !/resource="(leases|endpoint\w*)"/.test(line))
    .reduce((all, line) => all + Number(line.slice(line.lastIndexOf(' '))), 0);
}

async function furnish({ cluster, tie, ready }, owners, each) {
  const [teams, prefix] = [[], `team-${++serial}`];
  await makeMany(owners, async (i) => (teams[i] = await cluster.make(TEAM, `${prefix}-${i}`)));
  await makeMany(owners * each, (i) =>
    cluster.make('ConfigMap', `bench/${prefix}-map-${i}`, { ...tie(teams[i % owners]), data: { key: `value ${i}` } }),
  );
  await ready(owners * each);
  return teams;
}

/** From the first owner's DELETE until the last dependent is gone. `restRate` counts on until the side is at rest, with
 * everything recorded. `calls` leaves out the owners' own. */
export async function cascade(side, owners, each, { around = (work) => work() } = {}) {
  const [teams, count] = [await furnish(side, owners, each), owners * each];
  const [watch, before] = [await watchDeletions(side.cluster), await callsServed(side.cluster)];
  let start;
  const ms = await around(async () => {
    start = performance.now();
    const [end] = await Promise.all([watch.gone(count), makeMany(owners, (i) => side.cluster.remove(teams[i]))]);
    return end - start;
  });
  await side.check(count);
  const restMs = performance.now() - start;
  const calls = (await callsServed(side.cluster)) - before - owners;
  watch.close();
  return { rate: (1000 * count) / ms, restRate: (1000 * count) / restMs, calls: calls / count };
}

/** The milliseconds from sending an owner's DELETE until its one dependent is gone, for one owner after another. */
export async function delays(side, owners) {
  const teams = await furnish(side, owners, 1);
  const [watch, all] = [await watchDeletions(side.cluster), []];
  for (const team of teams) {
    const start = performance.now();
    const [end] = await Promise.all([watch.gone(all.length + 1), side.cluster.remove(team)]);
    all.push(end - start);
    await sleep(PAUSE_BETWEEN_OWNERS_MS);
  }
  watch.close();
  await side.check(owners);
  return all;
}
