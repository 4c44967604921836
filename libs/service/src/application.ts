import 'reflect-metadata';
import { type IncomingMessage, maxHeaderSize } from 'node:http';
import type { Server as SecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Abstract, DynamicModule, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { Bus, nestLogger } from '#bus';
import { Log, Metrics, Readiness } from '#runtime';
import { type Address, cannotListen, urlOf } from './address.js';
import type { ServingCertificate } from './certificate.js';
import { HealthController } from './health.controller.js';

const LARGEST_REQUEST_BYTES = 2 ** 20;
/** A service that stops waits for the handshakes that have begun. */
const HANDSHAKE_MS = 10_000;

/** A value that the modules can ask for by its class. */
export type Part = readonly [token: Abstract<object> | Type<object>, value: object];

export interface Wiring {
  readonly log: Log;
  /** The jobs. */
  readonly modules: readonly Type[];
  readonly parts: readonly Part[];
}

export interface Service {
  readonly url: string;
  readonly readiness: Readiness;
  get<Instance>(token: Type<Instance>): Instance;
  close(): Promise<void>;
}

class GleanerModule {}

/** Takes a path's broken escapes for plain text. */
function decodable({ url = '/' }: IncomingMessage): string {
  const [path = ''] = url.split('?', 1);
  try {
    decodeURIComponent(path);
    return url;
  } catch {
    return path.replace(/%(?![2-7][\da-f])/gi, '%25') + url.slice(path.length);
  }
}

/** One Nest application with the given jobs, not yet started. */
export async function createApplication(
  { log, modules, parts }: Wiring,
  certificate?: ServingCertificate,
): Promise<NestFastifyApplication> {
  const all: Part[] = [[Log, log], [Readiness, new Readiness()], [Metrics, new Metrics()], ...parts];
  const root: DynamicModule = {
    module: GleanerModule,
    global: true,
    imports: [...modules],
    controllers: [HealthController],
    providers: all.map(([provide, useValue]) => ({ provide, useValue })),
    exports: all.map(([token]) => token),
  };
  const adapter = new FastifyAdapter({
    bodyLimit: LARGEST_REQUEST_BYTES,
    forceCloseConnections: true,
    // Or the router would answer odd paths itself, before the check of the token.
    rewriteUrl: decodable,
    routerOptions: { maxParamLength: maxHeaderSize },
    ...(certificate && { https: { ...certificate.pair, handshakeTimeout: HANDSHAKE_MS } }),
  });
  certificate?.on('renewed', () =>
    adapter.getInstance<FastifyInstance<SecureServer>>().server.setSecureContext(certificate.pair),
  );
  return NestFactory.create<NestFastifyApplication>(root, adapter, { logger: nestLogger(log), abortOnError: false });
}

/** Starts the jobs as a microservice on the bus, with their HTTP routes on the address. */
export async function serve(wiring: Wiring, bus: Bus, address: Address): Promise<Service> {
  const app = await createApplication({ ...wiring, parts: [...wiring.parts, [Bus, bus]] }, address.certificate);
  const readiness = app.get(Readiness);
  readiness.add(() => bus.waitingFor());
  // The bus closes alongside, since a job may be waiting in `publish` for a broker that is away.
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
