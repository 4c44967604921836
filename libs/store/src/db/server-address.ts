import type { ConnectionOptions } from 'node:tls';
import { UsageError } from '#contracts';
import { type Secret, type TlsFiles, followTlsFiles } from '#runtime';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
type SslMode = (typeof MODES)[number];
/** pg must not see these. It takes `prefer`, `require` and `verify-ca` for `verify-full`, and reads files only once. */
const OURS = ['password', 'ssl', 'sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslnegotiation', 'uselibpqcompat'];

/** The flags and secrets that say how to reach Postgres. */
export interface DatabaseSettings {
  readonly databaseUrl: string;
  /** The URL as its file has it now. Only its user and password are followed, so that all connections share a server. */
  readonly latestDatabaseUrl?: Secret;
  readonly databaseCa?: string;
  readonly databasePassword?: Secret;
}

/** A Postgres server, and how to connect to it. The functions are called for each connection. */
export interface ServerAddress {
  readonly host: string;
  readonly mode: SslMode;
  readonly negotiation?: string;
  /** The URL is free of the password and of all that concerns TLS. */
  readonly login: () => { url: string; password?: string };
  readonly tls: () => ConnectionOptions;
}

function parse(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'postgres:' && url?.protocol !== 'postgresql:')
    throw new UsageError(
      '--database-url is not a Postgres URL; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE',
    );
  // Otherwise parts of such a password would pass for the host and the database, and be shown in errors.
  if (url.hash || [url.pathname, ...url.searchParams.keys()].some((part) => part.includes('@')))
    throw new UsageError(
      '--database-url has a stray @ or #; percent-encode the password, or set GLEANER_DATABASE_PASSWORD',
    );
  if (url.hostname.includes(',')) throw new UsageError('--database-url takes one host; give that of the primary');
  return url;
}

function passwordIn({ password, searchParams }: URL): string | undefined {
  try {
    return searchParams.get('password') || decodeURIComponent(password) || undefined;
  } catch {
    return password; // A percent sign that stands for itself.
  }
}

function filesOf({ searchParams }: URL, databaseCa?: string): TlsFiles {
  const [root, cert, key] = ['sslrootcert', 'sslcert', 'sslkey'].map((name) => {
    const path = searchParams.get(name);
    return path ? { setting: `${name} in --database-url`, path } : undefined;
  });
  if (root && databaseCa)
    throw new UsageError('--database-ca and sslrootcert in --database-url are both set; keep one');
  if (!cert !== !key) throw new UsageError('sslcert and sslkey in --database-url go together; give both, or neither');
  return {
    ca: databaseCa ? { setting: '--database-ca', path: databaseCa } : root?.path === 'system' ? undefined : root,
    client: cert && key && { cert, key },
  };
}

function modeOf({ searchParams }: URL, { ca }: TlsFiles): SslMode {
  const ssl = searchParams.get('ssl');
  if (ssl !== null && ssl !== 'true') throw new UsageError('ssl in --database-url takes only true; use sslmode');
  const wantsProof = ca !== undefined || ssl !== null || searchParams.get('sslrootcert') === 'system';
  const asked = searchParams.get('sslmode') ?? (process.env.PGSSLMODE || (wantsProof ? 'verify-full' : 'prefer'));
  const mode = MODES.find((each) => each === asked);
  if (!mode) throw new UsageError(`sslmode in --database-url is unknown; use one of ${MODES.join(', ')}`);
  if (mode === 'verify-ca' && !ca)
    throw new UsageError('sslmode=verify-ca in --database-url needs an authority; add --database-ca');
  if (mode === 'require' && ca) return 'verify-ca';
  if (wantsProof && !mode.startsWith('verify-'))
    throw new UsageError(
      `sslmode=${mode} does not check the server, as ${ca?.setting ?? '--database-url'} asks; use sslmode=verify-full`,
    );
  return mode;
}

/** Checks all that can be checked without the server. `sslmode` means what it does in libpq. */
export function serverAddressOf(text: string, settings: Partial<DatabaseSettings>): ServerAddress {
  const url = parse(text);
  const files = filesOf(url, settings.databaseCa);
  const [mode, material] = [modeOf(url, files), followTlsFiles(files)];
  const host = url.searchParams.get('host') ?? url.host;
  const isSocket = /^(\/|%2f)/i.test(host);
  return {
    host: isSocket || !host ? 'the local socket' : host,
    mode: isSocket ? 'disable' : mode,
    negotiation: url.searchParams.get('sslnegotiation') ?? undefined,
    login() {
      const latest = settings.latestDatabaseUrl ? parse(settings.latestDatabaseUrl()) : url;
      const bare = Object.assign(new URL(url), { username: latest.username, password: '' });
      for (const name of OURS) bare.searchParams.delete(name);
      return { url: bare.href, password: settings.databasePassword?.() ?? passwordIn(latest) };
    },
    tls: () => ({
      ...material(),
      rejectUnauthorized: mode.startsWith('verify-'),
      ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
    }),
  };
}

/** The server and the database that a URL names, fit to be shown. */
export const placeOfDatabase = (text: string, settings: Partial<DatabaseSettings>): string =>
  serverAddressOf(text, settings).host + parse(text).pathname;
