import 'reflect-metadata';
import { type IncomingMessage, maxHeaderSize } from 'node:http';
import type { Server as SecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { DynamicModule, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { Bus, nestLogger } from '#bus';
import { type Log, Readiness, type RunningService } from '#runtime';
import { type Address, cannotListen, urlOf } from './address.js';
import type { ServingCertificate } from './certificate.js';

const LARGEST_REQUEST_BYTES = 2 ** 20;
/** It also bounds a shutdown, which waits for the TLS handshakes that have begun. */
const HANDSHAKE_MS = 10_000;

/** A Nest application that has started. */
export interface Service extends RunningService {
  get<Instance>(token: Type<Instance>): Instance;
}

/** Escapes the `%` of a path that cannot be decoded, so that it is read as plain text. */
function decodable({ url = '/' }: IncomingMessage): string {
  const [path = ''] = url.split('?', 1);
  try {
    decodeURIComponent(path);
    return url;
  } catch {
    return path.replace(/%(?![2-7][\da-f])/gi, '%25') + url.slice(path.length);
  }
}

/** Creates a Nest application on Fastify, without starting it. */
export async function createApplication(
  root: DynamicModule,
  log: Log,
  certificate?: ServingCertificate,
): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: LARGEST_REQUEST_BYTES,
    forceCloseConnections: true,
    // A body in an audit event may have such a key, which must not cost the rest of its batch.
    onProtoPoisoning: 'remove',
    onConstructorPoisoning: 'remove',
    // Without these two, the router would reject a malformed or long path itself, before the token is checked.
    rewriteUrl: decodable,
    routerOptions: { maxParamLength: maxHeaderSize },
    ...(certificate && { https: { ...certificate.pair, handshakeTimeout: HANDSHAKE_MS } }),
  });
  certificate?.on('renewed', () =>
    adapter.getInstance<FastifyInstance<SecureServer>>().server.setSecureContext(certificate.pair),
  );
  return NestFactory.create<NestFastifyApplication>(root, adapter, { logger: nestLogger(log), abortOnError: false });
}

/** Starts a root module: its hooks first, then HTTP on the address, and last its handlers on the bus of its `BusModule`. */
export async function serve(root: DynamicModule, log: Log, address: Address): Promise<Service> {
  const app = await createApplication(root, log, address.certificate);
  const [bus, readiness] = [app.get(Bus), app.get(Readiness)];
  readiness.add(() => bus.waitingFor());
  // Both at once: a module that is stopping may be waiting in `publish` for a broker that is down, until the bus closes.
  const close = async (): Promise<void> => void (await Promise.all([app.close(), bus.close()]));
  try {
    app.connectMicroservice({ strategy: bus.strategy });
    await app.init();
    await app
      .listen(address.port, address.host)
      .catch((error: unknown) => Promise.reject(cannotListen(address, error)));
    await app.startAllMicroservices();
  } catch (error) {
    await close();
    throw error;
  }
  const { port } = app.getHttpServer().address() as AddressInfo;
  return { url: urlOf({ ...address, port }), readiness, get: (token) => app.get(token), close };
}
