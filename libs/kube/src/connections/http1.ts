import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { PassThrough, pipeline } from 'node:stream';
import { type Answer, ConnectionError, NOT_SENT, type OpenBody, READ_AHEAD_BYTES, type Request } from '../exchange.js';
import { readReply } from '../reply.js';
import { Silence } from './silence.js';

/** TCP's probes keep a quiet watch in the tables of firewalls and NAT gateways. */
const KEEP_ALIVE_MS = 15_000;

function openBodyOf(response: IncomingMessage): OpenBody {
  const chunks = new PassThrough({ highWaterMark: READ_AHEAD_BYTES / 2 });
  pipeline(response, chunks, () => undefined);
  response.socket.setKeepAlive(true, KEEP_ALIVE_MS);
  return {
    chunks,
    hasArrived: () => response.complete,
    isWhole: () => response.complete,
    missesPings: () => false,
    hangUp: () => chunks.destroy(),
  };
}

/** Sends one request once, on a connection that it has to itself meanwhile. */
export function exchangeHttp1(server: https.RequestOptions, sending: Request, connectMs: number): Promise<Answer> {
  let silence: Silence | undefined;
  return new Promise<Answer>((resolve, reject) => {
    const { method, path, headers, signal } = sending;
    const secure = server.protocol === 'https:';
    const request = (secure ? https : http).request(Object.assign({ headers, method, path, signal }, server));
    let phase: ConnectionError['phase'] = 'connecting';
    const startTimer = (ms: number): void => {
      silence?.stop();
      silence = new Silence(ms, (cause) => {
        reject(new ConnectionError(phase === 'connecting' ? phase : 'waiting', cause, true));
        request.destroy();
      });
    };
    const connected = (): void => {
      phase = request.reusedSocket ? 'stale' : 'waiting';
      startTimer(sending.silenceMs);
      if (!sending.sendIf) return;
      if (sending.sendIf()) return void request.end(sending.body);
      resolve(NOT_SENT);
      request.destroy();
    };
    const heard = (): void => silence?.heard();
    const fail = (error: unknown): void => reject(new ConnectionError(phase, error));

    startTimer(connectMs);
    request.on('error', fail).once('socket', (socket) => {
      if (request.reusedSocket || (!secure && !socket.connecting)) connected();
      else socket.once(secure ? 'secureConnect' : 'connect', connected);
    });
    request.once('response', (response) => {
      const { statusCode: code = 0, headers } = response;
      phase = 'waiting';
      heard();
      if (sending.streaming && code === 200) resolve({ code, headers, body: undefined, stream: openBodyOf(response) });
      else readReply(code, headers, response, { heard, hangUp: () => response.destroy() }).then(resolve, fail);
    });
    if (!sending.sendIf) request.end(sending.body);
  }).finally(() => silence?.stop());
}
