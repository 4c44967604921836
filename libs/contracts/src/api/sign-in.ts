// The routes under /auth. They come before there is a token, so they stand outside the API and its table of routes.

/** `GET /auth/methods` */
export interface SignInMethods {
  readonly oidc?: {
    /** The issuer's host. */
    readonly provider: string;
    /** Where the provider sends people back to. */
    readonly consoleUrl: string;
  };
}

/** What ties the provider's answer to the browser that asked. That browser keeps it, so any replica can finish. */
export interface SignInAttempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** `POST /auth/start` */
export interface SignInStart {
  readonly url: string;
  readonly attempt: SignInAttempt;
}

/** The body of `POST /auth/finish`. */
export interface SignInAnswer extends SignInAttempt {
  /** The query with which the provider sent the browser back. */
  readonly query: string;
}

/** `GET /auth/session` */
export interface Session {
  readonly actor: string;
  readonly expiresAt: string;
}

/** `POST /auth/finish` */
export interface NewSession extends Session {
  readonly token: string;
}

/** It has none of `.`, `~` and `:`, so a session's token is never sent to Kubernetes for review. */
const SESSION_PREFIX = 'gleaner_session_';

export const sessionToken = (random: string): string => SESSION_PREFIX + random;

export const isSessionToken = (token: string | undefined): token is string =>
  token?.startsWith(SESSION_PREFIX) === true;
