import { printable } from '#contracts';
import { SignInError, quoted } from './failures.js';
import type { OidcConfig } from './settings.js';

const LONGEST_NAME = 200;
const MOST_GROUPS = 2000;

export type Claims = Readonly<Record<string, unknown>>;

export interface Person {
  /** The prefix keeps a person from passing for a named token, or for Gleaner. */
  readonly actor: string;
  readonly groups: readonly string[];
}

const refused = (message: string): SignInError => new SignInError(message, 403);

const lacking = (claims: Claims, claim: string, flag: string): SignInError =>
  refused(
    `the provider sent no claim "${claim}" (it sent ${quoted(Object.keys(claims).sort().join(', '))}); have it send one, ask for its scope with --oidc-scopes, or set ${flag}`,
  );

function nameIn(claims: Claims, claim: string): string {
  const name = claims[claim];
  if (typeof name !== 'string' || name === '') throw lacking(claims, claim, '--oidc-username-claim');
  if (name.length > LONGEST_NAME || printable(name) !== name || /\p{Surrogate}/u.test(name))
    throw refused(
      `the claim "${claim}" is over ${LONGEST_NAME} characters or holds one that cannot be printed; choose another with --oidc-username-claim`,
    );
  // Anyone could otherwise decide under a colleague's address. Some providers send the flag as text.
  if (claim === 'email' && /^false$/i.test(JSON.stringify(claims.email_verified ?? true).replaceAll('"', '')))
    throw refused(`the provider has not verified the address ${name}; verify it there, and sign in again`);
  return name;
}

function groupsIn(claims: Claims, claim: string): string[] {
  const given = claims[claim] ?? undefined;
  // Entra ID puts a reference in place of a long list.
  if (given === undefined && Object.hasOwn(claims._claim_names ?? {}, claim))
    throw refused(
      'the provider left your groups out, as you are in too many; have it send only the groups that are assigned to Gleaner',
    );
  if (given === undefined) throw lacking(claims, claim, '--oidc-groups-claim');
  const groups: unknown[] = Array.isArray(given) ? given : [given];
  if (groups.length <= MOST_GROUPS && groups.every((each) => typeof each === 'string')) return groups;
  throw refused(`the claim "${claim}" is not a list of at most ${MOST_GROUPS} names; check --oidc-groups-claim`);
}

export const personIn = (
  claims: Claims,
  { usernameClaim, groupsClaim }: Pick<OidcConfig, 'usernameClaim' | 'groupsClaim'>,
): Person => ({ actor: `oidc:${nameIn(claims, usernameClaim)}`, groups: groupsIn(claims, groupsClaim) });
