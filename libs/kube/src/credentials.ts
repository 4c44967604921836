import { readFile } from 'node:fs/promises';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import type https from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { codeOf, digestOf, messageOf } from '#contracts';
import { decodeText } from '#runtime';
import { routeTo } from './connections/agents.js';
import { Pool } from './connections/pool.js';
import type { Endpoint } from './endpoint.js';
import { KubeError, quoted, unusableCredentials } from './errors.js';
import type { Timeouts } from './exchange.js';
import { type PluginCredential, runPlugin } from './exec-plugin.js';
import type { UserEntry } from './kubeconfig.js';
import { oidcToken, staleAt, usesOidc } from './oidc.js';

/** Token and certificate files are read again this often. */
const REAPPLY_MS = 60_000;
const EXPIRY_MARGIN_MS = 10_000;
/** A server that refuses everything must not start a plugin for each call. */
const DROP_EVERY_MS = 2000;

export interface Credential {
  readonly pool: Pool;
  readonly headers: Readonly<Record<string, string | string[]>>;
  /** Identifies the certificates. */
  readonly tls: string;
  readonly until: number;
}

function impersonation(user: UserEntry): Record<string, string | string[]> {
  const headers: Record<string, string | string[]> = {};
  if (user.as) headers['impersonate-user'] = user.as;
  if (user['as-uid']) headers['impersonate-uid'] = user['as-uid'];
  if (user['as-groups']?.length) headers['impersonate-group'] = user['as-groups'];
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {}))
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values;
  return headers;
}

/** One cluster's headers and connections, cached, with one refresh at a time. */
export class Credentials {
  private current?: Credential;
  private refreshing?: Promise<Credential>;
  private dropped = false;
  private droppedAt = -Infinity;
  private plugin?: PluginCredential;
  private library?: KubeConfig;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly closed: AbortSignal,
    private readonly timeouts: Timeouts,
  ) {}

  async get(): Promise<Credential> {
    if (this.current && !this.dropped && Date.now() < this.current.until) return this.current;
    return (this.refreshing ??= this.refresh().finally(() => (this.refreshing = undefined)));
  }

  /**
   * Call this after a 401. Returns whether a retry may get other credentials. Many calls can fail at once with the same
   * credential: only the first drops it, so that a late 401 does not discard the one that replaced it.
   */
  drop(refused: Credential): boolean {
    if (refused !== this.current || this.dropped) return true;
    if (performance.now() - this.droppedAt < DROP_EVERY_MS) return false;
    this.droppedAt = performance.now();
    this.plugin = undefined;
    return (this.dropped = true);
  }

  private async refresh(): Promise<Credential> {
    const { cluster, server } = this.endpoint;
    // Like kubectl, send no credentials in the clear.
    const user = server.startsWith('https:') ? this.endpoint.user : {};
    const ca = await this.readDataOrFile(cluster['certificate-authority-data'], cluster['certificate-authority']);
    if (user.exec && (!this.plugin || this.pluginExpiry() <= Date.now()))
      this.plugin = await runPlugin(this.endpoint, user.exec, ca, this.closed);
    const cert =
      this.plugin?.clientCertificateData ||
      (await this.readDataOrFile(user['client-certificate-data'], user['client-certificate']));
    const key = this.plugin?.clientKeyData || (await this.readDataOrFile(user['client-key-data'], user['client-key']));
    const token = (user.tokenFile && (await this.readToken(user.tokenFile))) || user.token;
    const idToken = usesOidc(user) && !token ? await oidcToken(this.endpoint) : undefined;
    const provided = user['auth-provider'] && !usesOidc(user) ? await this.applyAuthProvider(user) : {};
    const bearer = token || this.plugin?.token || idToken;

    const headers = { ...(provided.headers as Record<string, string>), ...impersonation(this.endpoint.user) };
    if (bearer) headers.Authorization = `Bearer ${bearer}`;
    else if (user.username)
      headers.Authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;

    this.checkHeaders(headers);

    const tls = digestOf([ca, cert, key].map((each) => each?.toString()));
    let pool = this.current?.pool;
    if (!pool || tls !== this.current?.tls) {
      const route = await routeTo(this.endpoint, { ca, cert, key }, this.timeouts.idle);
      pool?.retire();
      pool = new Pool(this.endpoint, route, this.timeouts, this.closed);
    }
    this.dropped = false;
    const expiry = idToken ? staleAt(idToken) : this.pluginExpiry();
    const until = Math.max(Date.now() + DROP_EVERY_MS, Math.min(Date.now() + REAPPLY_MS, expiry));
    return (this.current = { pool, headers, tls, until });
  }

  /** Node's HTTP/2 would drop a bad value, and so send the call as another user, or as nobody. */
  private checkHeaders(headers: Credential['headers']): void {
    try {
      for (const [name, values] of Object.entries(headers)) {
        validateHeaderName(name);
        for (const value of [values].flat()) validateHeaderValue(name, value);
      }
    } catch (error) {
      throw unusableCredentials(this.endpoint.name, error);
    }
  }

  private pluginExpiry(): number {
    return Date.parse(this.plugin?.expirationTimestamp ?? '') - EXPIRY_MARGIN_MS || Infinity;
  }

  private async readDataOrFile(base64?: string | null, file?: string | null): Promise<Buffer | undefined> {
    if (base64) return Buffer.from(base64, 'base64');
    if (!file) return undefined;
    return readFile(file).catch((error: unknown) => {
      const cause = `cannot read ${quoted(file)} (${codeOf(error)}); fix that path in the kubeconfig`;
      throw new KubeError(this.endpoint.name, cause);
    });
  }

  private async readToken(file: string): Promise<string | undefined> {
    const bytes = await this.readDataOrFile(undefined, file);
    try {
      return bytes && decodeText(bytes).trim();
    } catch (error) {
      throw new KubeError(this.endpoint.name, `cannot read the tokenFile ${quoted(file)}: ${messageOf(error)}`);
    }
  }

  /** The other auth providers come from client-node, which takes too long to load for those who need none. */
  private async applyAuthProvider(user: UserEntry): Promise<https.RequestOptions> {
    const { name, server } = this.endpoint;
    if (!this.library) {
      this.library = new (await import('@kubernetes/client-node')).KubeConfig();
      this.library.loadFromClusterAndUser(
        { name, server, skipTLSVerify: false },
        { name, authProvider: user['auth-provider'] },
      );
    }
    const options: https.RequestOptions = {};
    await this.library.applyToHTTPSOptions(options).catch(() => {
      throw new KubeError(name, 'the auth-provider gave no credentials; log in again with kubectl');
    });
    return options;
  }
}
