import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type KindInfo, type KubeObject, codeOf } from '#contracts';
import { apiVersionOf, bareKind } from '#ownership';
import type { Status } from './errors.js';

export const LARGEST_REPLY_BYTES = 128 * 2 ** 20;

export interface Reply {
  readonly code: number;
  readonly headers: IncomingHttpHeaders;
  /** Undefined unless it is JSON. */
  readonly body: unknown;
  /** The body passed `LARGEST_REPLY_BYTES`, and was not read. */
  readonly tooLarge?: boolean;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isObject = (value: unknown): value is KubeObject =>
  isRecord(value) && isRecord(value.metadata) && typeof value.metadata.name === 'string' && value.metadata.name !== '';

export const statusIn = (body: unknown): Status | undefined =>
  isRecord(body) && body.kind === 'Status' ? body : undefined;

/** The UID in an answer to a read of `kube-system`. */
export function fingerprintIn({ code, body }: Reply): string | undefined {
  const uid = code === 200 && isObject(body) && body.metadata.name === 'kube-system' ? body.metadata.uid : undefined;
  return typeof uid === 'string' && uid !== '' ? uid : undefined;
}

/** Items of built-in lists come without a type, and metadata-only objects with another. */
export function typedAs(kind: KindInfo): (object: KubeObject) => KubeObject {
  const type = { apiVersion: apiVersionOf(kind), kind: bareKind(kind.kind) };
  return (object) => Object.assign(object, type);
}

/** Undefined for anything else: the parser's own error would quote the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** For HTTP/2, where Node reports no error when the other side hangs up. */
export const cutShort = (): Error => Object.assign(new Error('the server hung up'), { code: 'ECONNRESET' });

/** Rejects when the connection ends before the body does. */
export async function readReply(
  code: number,
  headers: IncomingHttpHeaders,
  response: Readable,
  exchange: { heard(): void; hangUp(): void },
): Promise<Reply> {
  let bytes = await new Promise<Buffer | undefined>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let isWhole = false;
    response.on('error', reject).on('close', () => isWhole || reject(cutShort()));
    // Node ends a broken HTTP/2 stream too, but has destroyed it by then. It destroys a whole one in its own listener.
    response.prependListener('end', () => (isWhole = !response.destroyed) && resolve(Buffer.concat(chunks)));
    response.on('data', (chunk: Buffer) => {
      exchange.heard();
      chunks.push(chunk);
      if ((size += chunk.length) <= LARGEST_REPLY_BYTES) return;
      resolve(undefined);
      exchange.hangUp();
    });
  });
  if (bytes?.length && headers['content-encoding'] === 'gzip')
    bytes = await promisify(gunzip)(bytes, { maxOutputLength: LARGEST_REPLY_BYTES }).catch((error: unknown) => {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
      throw error;
    });
  return bytes
    ? { code, headers, body: parseJson(bytes.toString()) }
    : { code, headers, body: undefined, tooLarge: true };
}
