import { hash, timingSafeEqual } from 'node:crypto';
import { UsageError } from '#contracts';
import type { Log } from '#runtime';

const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

/** Who may use the API. */
export class Access {
  readonly #admin: Buffer;

  /** `admin` is the name that the trail gives the token's holder. */
  constructor(
    adminToken: string,
    private readonly admin = 'admin',
  ) {
    if (!/^[!-~]+$/.test(adminToken))
      throw new UsageError(
        'GLEANER_TOKEN holds a space or a character that a header cannot carry; make one by: openssl rand -hex 24',
      );
    this.#admin = digest(adminToken);
  }

  /** The actor behind an Authorization header. */
  actorOf(authorization: string | undefined): string | undefined {
    const [, token] = /^Bearer +(\S+)$/i.exec(authorization ?? '') ?? [];
    return token !== undefined && timingSafeEqual(digest(token), this.#admin) ? this.admin : undefined;
  }
}

export interface AccessSettings {
  readonly token?: string;
}

/** `admin` is the name that the trail gives the holder of `token`. */
export function openAccess(settings: AccessSettings, _log: Log, _signal: AbortSignal, admin?: string): Promise<Access> {
  if (settings.token === undefined)
    throw new UsageError(
      "the planner needs the administrator's token; set GLEANER_TOKEN to the output of: openssl rand -hex 24",
    );
  return Promise.resolve(new Access(settings.token, admin));
}
