import { Body, Controller, Get, Header, Headers, HttpCode, HttpException, Post, applyDecorators } from '@nestjs/common';
import { z } from 'zod';
import { type NewSession, type Session, type SignInMethods, type SignInStart, valid } from '#contracts';
import { Access, SESSION_ENDED } from '../access/access.js';
import { bearerIn } from '../access/identity.js';
import type { SingleSignOn } from './single-sign-on.js';

const random = z.string().regex(/^[\w-]{43}$/, 'it is not what /auth/start gave; sign in again');
const answer = z.strictObject({ query: z.string().max(16_384), state: random, nonce: random, verifier: random });

const Uncached = (route: MethodDecorator): MethodDecorator =>
  applyDecorators(
    route,
    HttpCode(200),
    Header('cache-control', 'no-store'),
    Header('x-content-type-options', 'nosniff'),
  );

/** No cookie is set or read, so no other site can start, finish or end anyone's sign-in. */
@Controller('auth')
export class SignInController {
  constructor(private readonly access: Access) {}

  @Uncached(Get('methods'))
  methods(): SignInMethods {
    const config = this.access.oidc?.config;
    return { oidc: config && { provider: config.issuer.host, consoleUrl: config.consoleUrl.href } };
  }

  @Uncached(Post('start'))
  start(): Promise<SignInStart> {
    return this.oidc.start();
  }

  @Uncached(Post('finish'))
  finish(@Body() body: unknown): Promise<NewSession> {
    return this.oidc.finish(valid(answer, body));
  }

  @Uncached(Get('session'))
  async session(@Headers('authorization') authorization?: string): Promise<Session> {
    const session = await this.access.oidc?.describe(bearerIn(authorization));
    if (!session) throw new HttpException(SESSION_ENDED, 401);
    return session;
  }

  /** It takes no role, so that someone who has lost theirs can still end the session. */
  @Uncached(Post('sign-out'))
  async signOut(@Headers('authorization') authorization?: string): Promise<object> {
    await this.access.oidc?.end(bearerIn(authorization));
    return {};
  }

  private get oidc(): SingleSignOn {
    if (this.access.oidc) return this.access.oidc;
    throw new HttpException('this Gleaner has no --oidc-issuer-url; sign in with a token', 404);
  }
}
