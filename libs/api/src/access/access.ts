import { UsageError, isSessionToken } from '#contracts';
import type { Log } from '#runtime';
import type { Lane } from '#store';
import { type OidcConfig, type OidcSettings, oidcConfigOf } from '../oidc/settings.js';
import { SingleSignOn } from '../oidc/single-sign-on.js';
import { ADMIN_ACTOR, type Authority, type Identity, bearerIn, digestOfToken, fitsHeader } from './identity.js';
import { type KubernetesAuthSettings, openKubernetesAuthority } from './kubernetes-authority.js';
import { NamedTokens } from './named-tokens.js';
import { Sessions } from './sessions.js';

export const SESSION_ENDED = 'the session has ended; sign in to the console again';

/** Who may use the API. */
export class Access {
  readonly sessions: Sessions;
  readonly #admin?: string;

  /** `admin` is the name that the audit trail gives the token's holder. `others` are asked in order. */
  constructor(
    adminToken: string | undefined,
    private readonly admin = ADMIN_ACTOR,
    private readonly others: readonly Authority[] = [],
    readonly oidc?: SingleSignOn,
  ) {
    this.sessions = new Sessions({ actor: admin, role: 'admin' });
    if (adminToken === undefined) return;
    if (!fitsHeader(adminToken))
      throw new UsageError(
        'GLEANER_TOKEN holds a space or a character that a header cannot carry; make one by: openssl rand -hex 24',
      );
    this.#admin = digestOfToken(adminToken);
  }

  /** Why a good token may be refused now. */
  get fault(): string | undefined {
    return this.others.find(({ fault }) => fault !== undefined)?.fault;
  }

  /** For a header that `identify` knows nobody by. */
  whyRefused(authorization: string | undefined): string {
    const wrong = isSessionToken(bearerIn(authorization))
      ? `${SESSION_ENDED}, where "Command line" gives a new token`
      : 'the token is missing or wrong; set GLEANER_TOKEN to yours, or send it as a Bearer token';
    return this.fault ? `${wrong}. Note that ${this.fault}` : wrong;
  }

  /** For a header on which `identify` rejects. */
  whyUnchecked(authorization: string | undefined): string {
    const cause = isSessionToken(bearerIn(authorization))
      ? 'the database cannot confirm the session now'
      : 'Kubernetes cannot review the token now';
    return `${cause}, and the server's log says why; try again`;
  }

  /** Who is behind an Authorization header. It rejects when that cannot be told now. */
  async identify(authorization: string | undefined, lane?: Lane): Promise<Identity | undefined> {
    const token = bearerIn(authorization);
    if (token === undefined) return undefined;
    if (digestOfToken(token) === this.#admin) return { actor: this.admin, role: 'admin' };
    for (const authority of [this.sessions, this.oidc, ...this.others]) {
      const identity = await authority?.identify(token, lane);
      if (identity) return identity;
    }
    return undefined;
  }
}

export interface AccessSettings extends KubernetesAuthSettings, OidcSettings {
  readonly token?: string;
  /** The path of the tokens file. */
  readonly tokens?: string;
}

async function openSingleSignOn(config: OidcConfig, named: NamedTokens | undefined, log: Log): Promise<SingleSignOn> {
  if (!named)
    throw new UsageError('--oidc-issuer-url needs to know which groups have which role; list them in a --tokens file');
  // Imported here, so that a Gleaner without a provider does not load the library.
  const { Provider } = await import('../oidc/provider.js');
  const oidc = new SingleSignOn(config, new Provider(config), named, log);
  void oidc.check();
  return oidc;
}

/** `admin` is the name that the audit trail gives the holder of `token`. What it opens ends when the signal aborts. */
export async function openAccess(
  settings: AccessSettings,
  log: Log,
  signal: AbortSignal,
  admin?: string,
): Promise<Access> {
  const { token, tokens, kubernetesAuth } = settings;
  if (token === undefined && tokens === undefined && !kubernetesAuth)
    throw new UsageError(
      'nobody could use the API; set GLEANER_TOKEN to the output of `openssl rand -hex 24`, or give --tokens or --kubernetes-auth',
    );
  const oidc = oidcConfigOf(settings);
  const named = tokens === undefined ? undefined : await NamedTokens.open(tokens, token, log, signal);
  const kubernetes = await openKubernetesAuthority(settings, log, signal, named);
  return new Access(
    token,
    admin,
    [named, kubernetes].filter((each) => each !== undefined),
    oidc && (await openSingleSignOn(oidc, named, log)),
  );
}
