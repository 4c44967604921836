import pLimit from 'p-limit';
import { UsageError, UserError, messageOf } from '#contracts';
import { type Cluster, KubeError, loadClusters } from '#kube';
import type { Log } from '#runtime';
import { type Authority, digestOfToken } from './identity.js';
import type { NamedTokens } from './named-tokens.js';
import { type Reviewed, reviewToken, tryReviews } from './reviews.js';

export const REVIEW_LIMITS = {
  /** How long an answer is cached, and so how long a revoked token or role still works. */
  rememberMs: 10_000,
  /** The size of each cache. Refused tokens have their own, so that a flood of them cannot evict accepted ones. */
  mostRemembered: 1000,
  inFlight: 8,
  waiting: 64,
  /** How long a request waits for its review. */
  timeoutMs: 10_000,
  /** The least time between two warnings in the log. */
  quietMs: 10_000,
};

/**
 * A review can put its token into the API server's audit log, or a webhook's. Kubernetes' tokens have parts (JWTs, and
 * those of EKS, GKE, OpenShift and Rancher); hex, base64 and UUIDs have none, so a mistyped named token stays here.
 */
const HAS_PARTS = /[\w-][.~:][\w-]/;

type Cache = Map<string, { readonly identity?: Reviewed; readonly until: number }>;

/** Kubernetes identities: a bounded number of reviews, whose answers are remembered for a moment. */
export class KubernetesAuthority implements Authority {
  private readonly accepted: Cache = new Map();
  private readonly refused: Cache = new Map();
  private readonly pending = new Map<string, Promise<Reviewed | undefined>>();
  private readonly inTurn: ReturnType<typeof pLimit>;
  private warnedAt = -Infinity;

  constructor(
    private readonly review: (token: string) => Promise<Reviewed | undefined>,
    private readonly log: Log,
    private readonly limits = REVIEW_LIMITS,
    private readonly now = (): number => performance.now(),
  ) {
    this.inTurn = pLimit(limits.inFlight);
  }

  async identify(token: string): Promise<Reviewed | undefined> {
    if (!HAS_PARTS.test(token)) return undefined;
    const digest = digestOfToken(token);
    const known = this.accepted.get(digest) ?? this.refused.get(digest);
    if (known && known.until > this.now()) return known.identity;

    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error('the API server is slow to answer')), this.limits.timeoutMs);
    });
    try {
      // Requests with the same token share one review. It goes on after a timeout, and its answer is still cached.
      return await Promise.race([this.pending.get(digest) ?? this.start(digest, token), overdue]);
    } catch (error) {
      this.warn(messageOf(error).replaceAll(token, '…'));
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private start(digest: string, token: string): Promise<Reviewed | undefined> {
    if (this.pending.size >= this.limits.inFlight + this.limits.waiting)
      return Promise.reject(new Error('too many tokens are waiting for a review'));
    const answer = this.inTurn(async () => {
      // Counted from before the review, so that a slow answer is not cached for longer.
      const until = this.now() + this.limits.rememberMs;
      const identity = await this.review(token);
      this.accepted.delete(digest);
      this.refused.delete(digest);
      const cache = identity ? this.accepted : this.refused;
      const [oldest] = cache.keys();
      if (oldest !== undefined && cache.size >= this.limits.mostRemembered) cache.delete(oldest);
      cache.set(digest, { identity, until });
      return identity;
    }).finally(() => this.pending.delete(digest));
    this.pending.set(digest, answer);
    return answer;
  }

  private warn(error: string): void {
    if (this.now() - this.warnedAt < this.limits.quietMs) return;
    this.warnedAt = this.now();
    this.log.warn({ error }, 'cannot review Kubernetes tokens');
  }
}

export interface KubernetesAuthSettings {
  readonly kubernetesAuth?: boolean;
  readonly authKubeconfig?: string;
  readonly authContext?: string;
  readonly authAudience?: string;
}

/** Whoever administers this cluster administers Gleaner, so it is never whatever context happens to be current. */
async function reviewingCluster({ authKubeconfig, authContext }: KubernetesAuthSettings): Promise<Cluster> {
  const inPod = (authKubeconfig ?? authContext) === undefined;
  const env = inPod ? { ...process.env, KUBECONFIG: '', HOME: '', USERPROFILE: '' } : process.env;
  const flags = { kubeconfig: authKubeconfig, context: authContext === undefined ? undefined : [authContext] };
  const { all } = await loadClusters(flags, env).catch((error: unknown) => {
    throw new UsageError(
      inPod
        ? '--kubernetes-auth finds no credentials of a Pod; mount its ServiceAccount token, or give --auth-kubeconfig'
        : `--auth-kubeconfig, --auth-context: ${messageOf(error).replace(/--(?=context|kubeconfig)/g, '--auth-')}`,
    );
  });
  if (all[0] && all.length === 1) return all[0];
  throw new UsageError('--auth-context matches several contexts; name one');
}

/** None unless `--kubernetes-auth` is on. Wrong credentials, rights or addresses fail here rather than at each request. */
export async function openKubernetesAuthority(
  settings: KubernetesAuthSettings,
  log: Log,
  signal: AbortSignal,
  named?: NamedTokens,
): Promise<Authority | undefined> {
  const { kubernetesAuth, authKubeconfig, authContext, authAudience } = settings;
  if (!kubernetesAuth) {
    if ((authKubeconfig ?? authContext ?? authAudience) === undefined) return undefined;
    throw new UsageError(
      '--auth-kubeconfig, --auth-context and --auth-audience do nothing alone; add --kubernetes-auth',
    );
  }
  if (authAudience === '') throw new UsageError('--auth-audience is empty; give one, such as gleaner');
  const cluster = await reviewingCluster(settings);
  signal.throwIfAborted();
  signal.addEventListener('abort', () => cluster.close());
  await tryReviews(cluster).catch((error: unknown) => {
    const status = error instanceof KubeError ? error.status : undefined;
    // A Pod's own address cannot be a mistake, so no answer from there means an outage.
    const temporary =
      status === undefined ? (authKubeconfig ?? authContext) === undefined : status >= 500 || status === 429;
    if (temporary) return log.warn({ error: messageOf(error) }, 'cannot review Kubernetes tokens yet');
    cluster.close();
    const setting = authKubeconfig === undefined ? '--kubernetes-auth' : '--auth-kubeconfig';
    const hint = status === 403 ? ' (the ClusterRole system:auth-delegator has it)' : '';
    throw new UserError(`${setting}: ${messageOf(error)}${hint}`);
  });
  const reviews = new KubernetesAuthority((token) => reviewToken(cluster, token, authAudience), log);
  return {
    // The groups are looked up after the cache, so that an edit of the tokens file applies at once.
    async identify(token) {
      const reviewed = await reviews.identify(token);
      if (!reviewed) return undefined;
      const { groups = [], ...identity } = reviewed;
      return named?.withGroups(identity, 'kubernetes', groups) ?? identity;
    },
  };
}
