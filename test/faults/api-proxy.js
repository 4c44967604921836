// An HTTPS proxy on loopback, in front of a lab cluster's API server. It passes all that no fault claims.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { freePort } from '../lab/index.js';
import { LOOPBACK } from '../lab/ports.js';
import { hold } from '../lab/resources.js';

const statusOf = (code) => ({ kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message: 'injected' });

/** The server never hears of the request. */
export const answer = (code, headers) => (call) =>
  call.response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(statusOf(code)));

/** The server acts, and the connection ends without a reply. */
export const loseReply = async (call) => {
  await buffer(await call.send());
  call.response.destroy();
};

/** The server acts, and the client is left waiting. */
export const swallowReply = async (call) => void (await buffer(await call.send()));

export const cutShort = async (call) => {
  const reply = await call.send();
  const body = await buffer(reply);
  call.response.writeHead(reply.statusCode, reply.headers);
  call.response.write(body.subarray(0, body.length >> 1), () => call.response.destroy());
};

export const delayUntil = (promise) => (call) => promise.then(() => call.pass());

export const pageOfOne = (call) => call.pass(call.url.replace(/limit=\d+/, 'limit=1'));

export async function startApiProxy(cluster) {
  const agent = new Agent({ keepAlive: true, ca: cluster.ca });
  const watches = new Set();
  let rule;

  function callOf(incoming, response) {
    const { method, url, headers } = incoming;
    const send = (path = url) =>
      new Promise((resolve, reject) => {
        const sent = request({ host: LOOPBACK, port: cluster.port, agent, method, path, headers }, resolve);
        incoming.pipe(sent.on('error', reject));
      });
    async function pass(path = url) {
      const reply = await send(path);
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
      const watch = { reply, response };
      if (/[?&]watch=/.test(path)) watches.add(watch);
      response.on('close', () => {
        watches.delete(watch);
        if (!reply.complete) reply.destroy();
      });
    }
    return { url, response, send, pass };
  }

  const tls = { cert: cluster.ca, key: readFileSync(join(cluster.dir, 'apiserver.key')), keepAliveTimeout: 0 };
  const server = createServer(tls, async (incoming, response) => {
    const [call, fault] = [callOf(incoming, response), rule?.(`${incoming.method} ${incoming.url}`)];
    if (fault) proxy.faults++;
    try {
      await (fault ? fault(call) : call.pass());
    } catch {
      response.destroy();
    }
  });
  const port = await freePort();
  await once(server.listen(port, LOOPBACK).unref(), 'listening');
  hold(() => {
    server.close().closeAllConnections();
    agent.destroy();
  });

  const proxy = {
    port,
    /** How many requests the present rule has claimed. */
    faults: 0,
    /** `next` takes `METHOD /path?query`, and gives a fault or nothing. Without it, all passes again. */
    inject(next) {
      [rule, proxy.faults] = [next, 0];
    },
    watches: () => watches.size,
    /** The open watches stay open, and carry nothing more. */
    muteWatches: () => watches.forEach(({ reply }) => reply.unpipe()),
    /** Ends the open watches, which must be muted, as a server does whose history has moved on. */
    expireWatches: () =>
      watches.forEach(({ response }) => response.end(`${JSON.stringify({ type: 'ERROR', object: statusOf(410) })}\n`)),
    /** Ends the open watches, which must be muted, as a server does that shuts down in good order. */
    endWatches: () => watches.forEach(({ response }) => response.end()),
    cut: () => server.closeAllConnections(),
  };
  return proxy;
}
