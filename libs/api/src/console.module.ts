import { readFile, readdir } from 'node:fs/promises';
import path from 'node:path';
import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { codeOf } from '#contracts';
import { Log, inPackage } from '#runtime';

const FOLDER = inPackage('dist', 'console');

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
};

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((what) => `${what}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

/** Serves the built console. Each file gets a route of its own, so no request ever names a path on disk. */
@Module({})
export class ConsoleModule implements OnModuleInit {
  constructor(
    private readonly http: HttpAdapterHost,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const server = this.http.httpAdapter.getInstance<FastifyInstance>();
    for (const file of await this.files()) {
      const type = TYPES[path.extname(file)];
      if (type === undefined) continue;
      const route = file === 'index.html' ? '/' : `/${file.split(path.sep).join('/')}`;
      // An asset has its content's hash in its name.
      const cache = route.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache';
      const content = await readFile(path.join(FOLDER, file));
      server.get(route, (_, reply) =>
        reply.headers({ ...HEADERS, 'content-type': type, 'cache-control': cache }).send(content),
      );
    }
  }

  private async files(): Promise<string[]> {
    try {
      return await readdir(FOLDER, { recursive: true });
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
      this.log.warn({}, 'the console is not built, so only the API is served; run `npm run build`');
      return [];
    }
  }
}
