import { randomBytes } from 'node:crypto';
import {
  type NewSession,
  type Session,
  type SignInAnswer,
  type SignInStart,
  isSessionToken,
  messageOf,
  roleAllows,
  sessionToken,
} from '#contracts';
import type { Log } from '#runtime';
import { type Database, type Lane, type StoredSession, addSession, endSession, readSession } from '#store';
import { type Authority, type Identity, digestOfToken } from '../access/identity.js';
import { SignInError, quoted } from './failures.js';
import { type Person, personIn } from './person.js';
import type { Provider } from './provider.js';
import type { OidcConfig } from './settings.js';

/** Anyone can ask for one, and each is a request to the provider. */
const MOST_EXCHANGES_AT_ONCE = 32;
/** The least time between two warnings in the log. */
const QUIET_MS = 10_000;

/** What the tokens file gives to groups. */
export interface GroupRoles {
  readonly fault?: string;
  withGroups(identity: Identity, from: 'oidc', groups: readonly string[]): Identity;
}

/** People who sign in by OpenID Connect. Their sessions are in the database, so that every replica knows and ends them. */
export class SingleSignOn implements Authority {
  private database?: Database;
  private exchanges = 0;
  private warnedAt = -Infinity;

  constructor(
    readonly config: OidcConfig,
    private readonly provider: Provider,
    private readonly roles: GroupRoles,
    private readonly log: Log,
  ) {}

  /** The settings are checked before the database is opened, so it comes later. */
  keepSessionsIn(database: Database): void {
    this.database = database.inLane('Reader');
  }

  /** Reports a wrong issuer before anyone tries it. A provider that is down must not keep Gleaner from starting. */
  async check(): Promise<void> {
    const fields = { issuer: this.config.issuer.href, redirectUri: this.config.consoleUrl.href };
    await this.provider.discover().then(
      () => this.log.info(fields, 'people can sign in by OpenID Connect'),
      (error: unknown) =>
        this.log.warn({ ...fields, error: messageOf(error) }, 'cannot use the OpenID Connect provider'),
    );
  }

  start(): Promise<SignInStart> {
    return this.reporting(this.provider.start());
  }

  async finish(answer: SignInAnswer): Promise<NewSession> {
    if (this.exchanges >= MOST_EXCHANGES_AT_ONCE)
      throw new SignInError('too many people are signing in at once; try again', 503);
    this.exchanges++;
    const exchange = this.provider.finish(answer).finally(() => this.exchanges--);
    const person = await this.reporting(exchange.then((claims) => this.admitted(personIn(claims, this.config))));
    const token = sessionToken(randomBytes(24).toString('hex'));
    const expiresAt = await this.store.transaction((sql) =>
      addSession(sql, this.digestOf(token), person, this.config.sessionMs),
    );
    this.log.info({ actor: person.actor, expiresAt }, 'a person signed in');
    return { actor: person.actor, expiresAt, token };
  }

  /** The groups are those of the sign-in, and what they may do is as the tokens file says now. */
  async identify(token: string, lane?: Lane): Promise<Identity | undefined> {
    const session = await this.read(token, lane).catch((error: unknown) => {
      this.warn(error, 'cannot read sessions');
      throw error;
    });
    return session && this.identityOf(session);
  }

  async describe(token: string | undefined): Promise<Session | undefined> {
    const session = await this.read(token);
    return session && { actor: session.actor, expiresAt: session.expiresAt.toISOString() };
  }

  async end(token: string | undefined): Promise<void> {
    if (!isSessionToken(token)) return;
    const actor = await this.store.transaction((sql) => endSession(sql, this.digestOf(token)));
    if (actor !== undefined) this.log.info({ actor }, 'a person signed out');
  }

  private identityOf({ actor, groups }: Person): Identity {
    return this.roles.withGroups({ actor }, 'oidc', groups);
  }

  private admitted(person: Person): Person {
    const { actor, groups } = person;
    if (this.roles.fault) throw new SignInError(this.roles.fault, 503);
    if (roleAllows(this.identityOf(person).role, 'viewer')) return person;
    const has =
      groups.length > 0 ? `none of its groups (${quoted(groups.join(', '))}) has a role` : 'it is in no group';
    throw new SignInError(
      `the provider knows ${actor}, but ${has}; ask an administrator to list a group of yours in Gleaner's tokens file, with from: oidc`,
      403,
    );
  }

  private async read(token: string | undefined, lane: Lane = 'Reader'): Promise<StoredSession | undefined> {
    if (!isSessionToken(token)) return undefined;
    return this.store.inLane(lane).read((sql) => readSession(sql, this.digestOf(token)));
  }

  /** Another provider's groups mean something else, so a change of provider or client ends every session. */
  private digestOf(token: string): string {
    return digestOfToken(JSON.stringify([this.config.issuer.href, this.config.clientId, token]));
  }

  private get store(): Database {
    if (!this.database) throw new Error('sessions were used before the database was opened');
    return this.database;
  }

  private reporting<Result>(step: Promise<Result>): Promise<Result> {
    return step.catch((error: unknown) => {
      this.warn(error, 'a sign-in failed');
      throw error;
    });
  }

  private warn(error: unknown, what: string): void {
    if (performance.now() - this.warnedAt < QUIET_MS) return;
    this.warnedAt = performance.now();
    this.log.warn({ error: messageOf(error) }, what);
  }
}
