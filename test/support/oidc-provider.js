// A real OpenID Connect provider on loopback. Only its sign-in page is ours, since the library's loads fonts from elsewhere.
import { generateKeyPairSync } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import Provider from 'oidc-provider';
import { listenOnLoopback } from './gateway.js';

export const CLIENT = { id: 'gleaner', secret: 'hunter2 + the/client=secret' };

const PAGE = '<title>Company</title><form><label>Person <input name="person"></label><button>Continue</button></form>';
const LIVES = ['AccessToken', 'Grant', 'IdToken', 'Interaction', 'Session'];

/**
 * `people` has each person's claims, and anyone else is turned away. Besides `CLIENT` it knows the client `public`, which
 * has no secret. While `down` is set, it is called with each reply in place of an answer.
 */
export async function startProvider({ redirectUri, people, tls, ...settings }) {
  const server = tls ? https.createServer(tls) : http.createServer();
  const issuer = `${tls ? 'https' : 'http'}://127.0.0.1:${await listenOnLoopback(server)}`;
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const provider = new Provider(issuer, {
    clients: [
      { client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [redirectUri] },
      { client_id: 'public', token_endpoint_auth_method: 'none', redirect_uris: [redirectUri] },
    ],
    jwks: { keys: [{ ...key }] },
    cookies: { keys: ['for-tests'] },
    claims: { email: ['email', 'email_verified'], profile: ['preferred_username'], groups: ['groups'] },
    pkce: { required: () => true },
    ttl: Object.fromEntries(LIVES.map((name) => [name, 600])),
    features: { devInteractions: { enabled: false } },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...people[accountId] }) }),
    renderError: (context, { error }) => void (context.body = error),
    clientBasedCORS: () => false,
    ...settings,
  });

  async function interact(request, reply) {
    const accountId = new URL(request.url, issuer).searchParams.get('person');
    if (accountId === null) return reply.setHeader('content-type', 'text/html').end(PAGE);
    if (!people[accountId])
      return provider.interactionFinished(request, reply, { error: 'access_denied', error_description: 'not staff' });
    const { params } = await provider.interactionDetails(request, reply);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    return provider.interactionFinished(request, reply, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  /** Does what a browser would, from the provider's address on. Gives the query with which it is sent back. */
  async function logIn(url, person) {
    const cookies = new Map();
    while (url.startsWith(issuer)) {
      const target = url.includes('/interaction/') ? `${url}?person=${person}` : url;
      const reply = await fetch(target, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } });
      for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
      if (!reply.headers.has('location')) throw new Error(`the provider says ${await reply.text()}`);
      url = new URL(reply.headers.get('location'), issuer).href;
    }
    return new URL(url).search;
  }

  const [started, answer] = [{ issuer, logIn, down: undefined }, provider.callback()];
  server.on('request', (request, reply) => {
    if (started.down) return started.down(reply);
    return (request.url.startsWith('/interaction/') ? interact : answer)(request, reply);
  });
  return started;
}
