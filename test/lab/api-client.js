import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { LOOPBACK } from './ports.js';

const LONGEST_SILENCE_MS = 60_000;
/** The API server closes a connection that is idle for 90 seconds, and a request that crosses that is lost. */
const LONGEST_IDLE_MS = 30_000;

/** The least client of an API server. It shares no code with Gleaner's own, which it is there to check. */
export function apiClient(port, ca, token, longestIdleMs = LONGEST_IDLE_MS) {
  const agent = new Agent({ keepAlive: true, ca, timeout: longestIdleMs });

  async function call(method, path, body, headers = {}) {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const usual = {
      authorization: `Bearer ${token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload),
    };
    const response = await new Promise((resolve, reject) => {
      const options = { host: LOOPBACK, port, agent, method, path, timeout: LONGEST_SILENCE_MS };
      const sent = request({ ...options, headers: { ...usual, ...headers } }, resolve).on('error', reject);
      sent.on('timeout', () => sent.destroy(new Error(`${method} ${path} got no answer`))).end(payload);
    });
    const answer = await text(response);
    try {
      return { status: response.statusCode, body: JSON.parse(answer) };
    } catch {
      return { status: response.statusCode, body: answer };
    }
  }

  return { call, disconnect: () => agent.destroy() };
}
