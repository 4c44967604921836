import { UsageError, parseDuration } from '#contracts';
import type { Secret } from '#runtime';
import { type ConsoleSettings, consoleUrlOf, isLoopback, plainUrl } from '#service';

const SESSION_MS = { least: 60_000, most: 7 * 86_400_000 };

export interface OidcSettings extends ConsoleSettings {
  readonly oidcIssuerUrl?: string;
  readonly oidcClientId?: string;
  readonly oidcClientSecret?: Secret;
  readonly oidcScopes?: string;
  readonly oidcUsernameClaim?: string;
  readonly oidcGroupsClaim?: string;
  readonly oidcSessionLength?: string;
}

export interface OidcConfig {
  readonly issuer: URL;
  readonly clientId: string;
  /** None for a public client. */
  readonly clientSecret?: Secret;
  /** The redirect URI. */
  readonly consoleUrl: URL;
  /** By default they depend on what the provider offers. */
  readonly scopes?: readonly string[];
  readonly usernameClaim: string;
  readonly groupsClaim: string;
  readonly sessionMs: number;
}

function secured(flag: string, url: URL): URL {
  if (url.protocol === 'https:' || isLoopback({ host: url.hostname.replace(/^\[|\]$/g, '') })) return url;
  throw new UsageError(`${flag} would let a sign-in cross the network unencrypted; start it with https://`);
}

function issuerOf(text: string): URL {
  // Given the address of the document itself, the library would not check which issuer it describes.
  const issuer = plainUrl('--oidc-issuer-url', text, 'https://login.example.com');
  if (issuer.pathname.includes('/.well-known/'))
    throw new UsageError('--oidc-issuer-url names a document; give only the part before /.well-known/');
  return secured('--oidc-issuer-url', issuer);
}

function sessionMsOf(text = '8h'): number {
  const ms = parseDuration(text) ?? 0;
  if (ms >= SESSION_MS.least && ms <= SESSION_MS.most) return ms;
  throw new UsageError('--oidc-session-length is not a duration from 1m to 7d; write it as 8h');
}

/** None unless there is an issuer. */
export function oidcConfigOf(settings: OidcSettings): OidcConfig | undefined {
  const { oidcIssuerUrl, oidcClientId, oidcScopes, oidcUsernameClaim, oidcGroupsClaim, oidcSessionLength } = settings;
  const consoleUrl = consoleUrlOf(settings);
  if (oidcIssuerUrl === undefined) {
    if ((oidcClientId ?? oidcScopes ?? oidcUsernameClaim ?? oidcGroupsClaim ?? oidcSessionLength) === undefined)
      return undefined;
    throw new UsageError('the --oidc flags do nothing without a provider; add --oidc-issuer-url');
  }
  if (!oidcClientId)
    throw new UsageError('--oidc-issuer-url needs the ID under which the provider knows Gleaner; add --oidc-client-id');
  if (!consoleUrl)
    throw new UsageError(
      '--oidc-issuer-url needs the address to which the provider sends people back; add --console-url, such as https://gleaner.example.com',
    );
  return {
    issuer: issuerOf(oidcIssuerUrl),
    clientId: oidcClientId,
    clientSecret: settings.oidcClientSecret,
    consoleUrl: secured('--console-url', consoleUrl),
    scopes: oidcScopes?.split(/[\s,]+/).filter(Boolean),
    usernameClaim: oidcUsernameClaim || 'email',
    groupsClaim: oidcGroupsClaim || 'groups',
    sessionMs: sessionMsOf(oidcSessionLength),
  };
}
