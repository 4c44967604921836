// Signing in by OpenID Connect, and signing out.
import {
  type NewSession,
  type Session,
  type SignInAttempt,
  type SignInMethods,
  type SignInStart,
  isSessionToken,
  messageOf,
} from '#contracts';
import { linkTo } from '../links.js';
import { callAuth, endSignIn, token } from './client.js';

/** In this tab's own storage, so that only the tab that asked can use the provider's answer. */
const ATTEMPT = 'gleaner.sign-in';

interface Pending extends SignInAttempt {
  /** The view that was asked for. */
  readonly view: string;
}

/** The provider sends the browser back with a query, which must not stay in the address bar or the history. */
function takeAnswer(): string | undefined {
  const { search, pathname } = location;
  const given = new URLSearchParams(search);
  if (!given.has('state') || !(given.has('code') || given.has('error'))) return undefined;
  history.replaceState(null, '', pathname + linkTo('sign-in'));
  return search;
}

let answer = takeAnswer();
let failedView: string | undefined;

export const hasAnswer = (): boolean => answer !== undefined;

export const readMethods = (): Promise<SignInMethods> => callAuth('GET', 'methods');

export const readSession = (): Promise<Session> => callAuth('GET', 'session');

/** The view to show after signing in. */
export const wantedView = (): string =>
  location.hash.startsWith(linkTo('sign-in')) ? (failedView ?? linkTo('')) : location.hash || linkTo('');

export async function leaveForProvider(): Promise<void> {
  const { url, attempt } = await callAuth<SignInStart>('POST', 'start');
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ ...attempt, view: wantedView() } satisfies Pending));
  location.assign(url);
}

/** Gives the view to show. */
export async function returnFromProvider(): Promise<string> {
  const query = answer ?? '';
  answer = undefined;
  const pending = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? 'null') as Pending | null;
  sessionStorage.removeItem(ATTEMPT);
  if (pending?.state !== new URLSearchParams(query).get('state'))
    throw new Error('this sign-in was not started in this tab, or is over; sign in again');
  const { view, ...attempt } = pending;
  failedView = view;
  token.set((await callAuth<NewSession>('POST', 'finish', { ...attempt, query })).token);
  failedView = undefined;
  return view;
}

/** The browser forgets the token whatever the server answers. */
export async function signOut(): Promise<void> {
  try {
    if (isSessionToken(token.get())) await callAuth('POST', 'sign-out');
    endSignIn();
  } catch (error) {
    endSignIn(`this browser is signed out, but a copy of the token works until the session ends: ${messageOf(error)}`);
  }
}
