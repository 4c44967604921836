import { hash } from 'node:crypto';
import type { Grant, Role } from '#contracts';
import type { Lane } from '#store';

/** Who holds a token. A Kubernetes user may be known and have no role. */
export interface Identity {
  readonly actor: string;
  /** The highest that it has anywhere. */
  readonly role?: Role;
  /** Absent if `role` holds everywhere. `identityWith` keeps the two in step. */
  readonly grants?: readonly Grant[];
}

/** One kind of credential. `identify` throws when it cannot check the token now. */
export interface Authority {
  /** Why it accepts no token at the moment. */
  readonly fault?: string;
  /** `lane` is the request's, for an authority that reads the database. */
  identify(token: string, lane?: Lane): Identity | undefined | Promise<Identity | undefined>;
}

/** The name of GLEANER_TOKEN's holder. */
export const ADMIN_ACTOR = 'admin';

export const fitsHeader = (token: string): boolean => /^[!-~]+$/.test(token);

export const bearerIn = (authorization = ''): string | undefined => /^Bearer +([!-~]+)$/i.exec(authorization)?.[1];

/** Tokens are kept and looked up by digest, so the time of a comparison says nothing about them. */
export const digestOfToken = (token: string): string => hash('sha256', token);
