// Why a sign-in failed, in words. Of what the provider's servers answer, only an error's code is repeated: the rest
// could quote a token or the client's secret.
import { HttpException } from '@nestjs/common';
import { UserError, codeOf, messageOf, printable } from '#contracts';
import { tlsFaultOf } from '#runtime';
import type { OidcConfig } from './settings.js';

const LONGEST_QUOTE = 200;

/** 400: the attempt is spoilt, and another may work. 403: the person may not sign in. 502: the provider or a setting is at fault. */
export class SignInError extends HttpException {}

export const quoted = (text: unknown): string => printable(String(text).slice(0, LONGEST_QUOTE));

/** The fields that openid-client's errors may have. */
interface Thrown {
  readonly status?: number;
  readonly error?: string;
  readonly error_description?: string;
  readonly cause?: Thrown & { readonly body?: { readonly issuer?: unknown } };
}

const faulty = (message: string): SignInError => new SignInError(message, 502);

function unreachable(error: unknown, { issuer }: OidcConfig): SignInError | undefined {
  const { cause, status = cause?.status } = error as Thrown;
  const the = `the provider at ${issuer.host}`;
  if (tlsFaultOf(cause))
    return faulty(
      `the TLS connection to ${the} fails (${codeOf(cause)}); check --oidc-issuer-url, and name a private authority in NODE_EXTRA_CA_CERTS`,
    );
  if (codeOf(error) === 'OAUTH_TIMEOUT') return faulty(`${the} does not answer; try again, or sign in with a token`);
  if (status !== undefined && (status >= 500 || status === 429))
    return faulty(`${the} answers ${status}; try again, or sign in with a token`);
  if (messageOf(error) !== 'fetch failed') return undefined;
  return faulty(
    `Gleaner cannot reach ${the} (${codeOf(cause) ?? 'no answer'}); check that it is up, and --oidc-issuer-url, or sign in with a token`,
  );
}

export function discoveryFailure(error: unknown, config: OidcConfig): SignInError {
  const { cause } = error as Thrown;
  if (codeOf(error) === 'OAUTH_JSON_ATTRIBUTE_COMPARISON_FAILED')
    return faulty(
      `the provider says that its issuer is ${quoted(cause?.body?.issuer)}, not ${config.issuer.href}; set --oidc-issuer-url to exactly that`,
    );
  const answer = cause?.status === undefined ? '' : ` (it answered ${cause.status})`;
  return (
    unreachable(error, config) ??
    faulty(
      `there is no OpenID Connect provider at ${config.issuer.href}${answer}; set --oidc-issuer-url to the part of the provider's address before /.well-known/openid-configuration`,
    )
  );
}

/** The provider sent the browser back with an error in place of a code. */
function refusal({ error, error_description: description }: Thrown): SignInError {
  const said = `the provider did not sign you in (${quoted(description ? `${error}: ${description}` : error)})`;
  if (error === 'access_denied')
    return new SignInError(`${said}; try again, or ask its administrator for access to Gleaner`, 403);
  return faulty(`${said}; check ${error === 'invalid_scope' ? '--oidc-scopes' : "Gleaner's client at the provider"}`);
}

export function exchangeFailure(error: unknown, config: OidcConfig): SignInError {
  // The secret's file cannot be read.
  if (error instanceof UserError) return faulty(error.message);
  const thrown = error as Thrown;
  const code = codeOf(error);
  if (code === 'OAUTH_AUTHORIZATION_RESPONSE_ERROR') return refusal(thrown);
  if (thrown.error === 'invalid_grant')
    return new SignInError('this sign-in has expired or was used already; sign in again', 400);
  if (/^(invalid|unauthorized)_client$/.test(thrown.error ?? '') || (thrown.status ?? thrown.cause?.status) === 401)
    return faulty(
      "the provider does not accept Gleaner's credentials; check --oidc-client-id and GLEANER_OIDC_CLIENT_SECRET",
    );
  if (code === 'OAUTH_JWT_TIMESTAMP_CHECK_FAILED')
    return faulty("the provider's ID token has expired or is not valid yet; check the clocks of both");
  // The library's own messages name a parameter or a claim, and never its value.
  const reason = /^\w{1,64}$/.exec(thrown.error ?? '')?.[0] ?? libraryWords(thrown);
  return (
    unreachable(error, config) ??
    faulty(`the provider's answer is not valid (${reason}); sign in again, or check Gleaner's client at the provider`)
  );
}

function libraryWords(thrown: Thrown): string {
  const own = [thrown.cause, thrown].find((each) => codeOf(each)?.startsWith('OAUTH_'));
  return own ? quoted(messageOf(own)) : 'it cannot be read';
}
