import * as client from 'openid-client';
import type { SignInAnswer, SignInStart } from '#contracts';
import { discoveryFailure, exchangeFailure } from './failures.js';
import type { Claims } from './person.js';
import type { OidcConfig } from './settings.js';

const TIMEOUT_SECONDS = 10;

/** The secret is read at each use, so that a rotated one counts at once. */
const authenticationOf =
  ({ clientSecret }: OidcConfig): client.ClientAuth =>
  (server, ...request) => {
    if (!clientSecret) return client.None()(server, ...request);
    // Providers disagree on how a Basic header is encoded, so the body is preferred.
    const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (inBody ? client.ClientSecretPost : client.ClientSecretBasic)(clientSecret().trim())(server, ...request);
  };

/** The code flow with PKCE, at one provider. It keeps nothing between the two steps. Every failure is a `SignInError`. */
export class Provider {
  private discovering?: Promise<client.Configuration>;

  constructor(private readonly config: OidcConfig) {}

  /** Each step asks afresh, so that nobody is sent to a provider that is down. Steps at the same time share one request. */
  discover(): Promise<client.Configuration> {
    const { issuer, clientId } = this.config;
    const execute = [client.enableNonRepudiationChecks];
    // The settings allow this only on loopback.
    if (issuer.protocol === 'http:') execute.push(client.allowInsecureRequests);
    return (this.discovering ??= client
      .discovery(issuer, clientId, undefined, authenticationOf(this.config), { execute, timeout: TIMEOUT_SECONDS })
      .catch((error: unknown) => Promise.reject(discoveryFailure(error, this.config)))
      .finally(() => (this.discovering = undefined)));
  }

  async start(): Promise<SignInStart> {
    const server = await this.discover();
    // Some providers send groups only for this scope, and others refuse a scope that they do not know.
    const groups = server.serverMetadata().scopes_supported?.filter((scope) => scope === 'groups') ?? [];
    const { consoleUrl, scopes = ['email', 'profile', ...groups] } = this.config;
    const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
    const parameters = {
      redirect_uri: consoleUrl.href,
      scope: [...new Set(['openid', ...scopes])].join(' '),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    };
    try {
      return { url: client.buildAuthorizationUrl(server, parameters).href, attempt: { state, nonce, verifier } };
    } catch (error) {
      throw exchangeFailure(error, this.config);
    }
  }

  /** The provider's own tokens go no further than this. */
  async finish({ query, state, nonce, verifier }: SignInAnswer): Promise<Claims> {
    const server = await this.discover();
    const { consoleUrl, usernameClaim, groupsClaim } = this.config;
    const returned = Object.assign(new URL(consoleUrl), { search: query });
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(server, returned, checks);
      // With a nonce to check, the library demands an ID token.
      const claims = tokens.claims()!;
      const isWhole = usernameClaim in claims && groupsClaim in claims;
      if (isWhole || !server.serverMetadata().userinfo_endpoint) return claims;
      return { ...(await client.fetchUserInfo(server, tokens.access_token, claims.sub)), ...claims };
    } catch (error) {
      throw exchangeFailure(error, this.config);
    }
  }
}
