// Who has signed in by OpenID Connect. A row holds its token's digest, never the token.
import type { Sql } from '../db/database.js';
import { json } from '../db/values.js';

export interface StoredSession {
  readonly actor: string;
  readonly groups: readonly string[];
  readonly expiresAt: Date;
}

/** Returns when it ends. Ended sessions are removed here, so that they need no timer. */
export async function addSession(
  sql: Sql,
  digest: string,
  { actor, groups }: Omit<StoredSession, 'expiresAt'>,
  lengthMs: number,
): Promise<string> {
  const expiresAt = await sql.timestamp(lengthMs);
  await sql.rows(
    `with ended as (
       delete from sessions where digest in (select digest from sessions where expires_at <= $5::timestamptz for update skip locked)
     )
     insert into sessions values ($1, $2, $3::text::jsonb, $4)`,
    digest,
    actor,
    json(groups),
    expiresAt,
    await sql.timestamp(),
  );
  return expiresAt;
}

export async function readSession(sql: Sql, digest: string): Promise<StoredSession | undefined> {
  const [row] = await sql.rows<StoredSession>(
    'select actor, groups, expires_at as "expiresAt" from sessions where digest = $1 and expires_at > $2::timestamptz',
    digest,
    await sql.timestamp(),
  );
  return row;
}

/** Returns whose it was. */
export async function endSession(sql: Sql, digest: string): Promise<string | undefined> {
  const [row] = await sql.rows<{ actor: string }>('delete from sessions where digest = $1 returning actor', digest);
  return row?.actor;
}
