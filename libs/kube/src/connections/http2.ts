import { type ClientHttp2Stream, constants } from 'node:http2';
import { type Answer, ConnectionError, NOT_SENT, type Request } from '../exchange.js';
import { cutShort, readReply } from '../reply.js';
import type { SharedConnection } from './shared-connection.js';
import { Silence } from './silence.js';

/**
 * A gateway such as Envoy can reset a stream with NO_ERROR, which Node shows as an ordinary end. The only difference is
 * that the stream is already closed when that end is pushed.
 */
function watchForReset(stream: ClientHttp2Stream): () => boolean {
  let wasReset: boolean | undefined;
  const push = stream.push.bind(stream);
  stream.push = (chunk, encoding): boolean => {
    if (chunk === null) wasReset ??= stream.closed;
    return push(chunk, encoding);
  };
  return () => wasReset === true;
}

/** Sends one request once, as a stream of a connection that has room for it. */
export function exchangeHttp2(connection: SharedConnection, request: Request): Promise<Answer> {
  if (request.sendIf?.() === false) return Promise.resolve(NOT_SENT);
  const { signal } = request;
  const stream = connection.open(request);
  let [hasAnswer, isWhole] = [false, false];
  let failure: unknown;
  const wasReset = request.streaming ? watchForReset(stream) : undefined;
  // Promises settle while Node is still parsing a frame, and a reset at that moment can corrupt its memory.
  const hangUp = (): void => {
    if (stream.destroyed) return;
    setImmediate(() => {
      stream.close(constants.NGHTTP2_CANCEL);
      stream.destroy();
    });
  };

  return new Promise<Answer>((resolve, reject) => {
    const silence = new Silence(request.silenceMs, (cause) => {
      reject(new ConnectionError('waiting', cause, true));
      hangUp();
    });
    signal?.addEventListener('abort', hangUp);
    stream.on('error', (error: Error) => (failure = error));
    stream.on('close', () => {
      silence.stop();
      signal?.removeEventListener('abort', hangUp);
      connection.release();
      if (hasAnswer) return;
      const phase = connection.hasRefused(stream) ? 'refused' : connection.isClosed ? 'stale' : 'waiting';
      reject(new ConnectionError(phase, failure ?? cutShort()));
    });
    stream.on('response', (headers) => {
      if (stream.destroyed) return;
      const code = headers[':status'] ?? 0;
      hasAnswer = true;
      if (!request.streaming || code !== 200) {
        silence.heard();
        const fail = (error: unknown): void => reject(new ConnectionError('waiting', error));
        readReply(code, headers, stream, { heard: () => silence.heard(), hangUp }).then(resolve, fail);
        return;
      }
      silence.stop();
      // As in `readReply`.
      stream.prependListener('end', () => (isWhole = !stream.destroyed && !wasReset?.()));
      const body = {
        chunks: stream.iterator({ destroyOnReturn: false }),
        hasArrived: () => stream.closed,
        isWhole: () => isWhole,
        missesPings: () => connection.missesPings,
        hangUp,
      };
      resolve({ code, headers, body: undefined, stream: body });
    });
    if (request.body !== undefined) stream.end(request.body);
  });
}
