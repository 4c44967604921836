import { delimiter, join } from 'node:path';
import { UsageError, UserError } from '#contracts';
import { matchesGlob } from '#ownership';
import { Clusters } from './cluster.js';
import { type Endpoint, contextEndpoint, podEndpoint } from './endpoint.js';
import { oneLine, quoted } from './errors.js';
import { HttpCluster } from './http-cluster.js';
import { type Kubeconfig, readKubeconfig } from './kubeconfig.js';

export interface ClusterFlags {
  kubeconfig?: string;
  /** Each is `CONTEXT`, `NAME=CONTEXT` or a glob. */
  context?: readonly string[];
  allContexts?: boolean;
  /** The name of the only cluster. In a Pod it is `in-cluster` by default. */
  clusterName?: string;
}

const CLUSTER_NAME = /^[^\p{Cc}\p{Surrogate}]{1,253}$/u;

function checkedName(name: string): string {
  if (CLUSTER_NAME.test(name)) return name;
  throw new UsageError(`${quoted(name)} cannot name a cluster; use 1 to 253 printable characters`);
}

function kubeconfigFiles(flags: ClusterFlags, env: NodeJS.ProcessEnv): string[] {
  if (flags.kubeconfig) return [flags.kubeconfig];
  if (env.KUBECONFIG) return env.KUBECONFIG.split(delimiter).filter(Boolean);
  const home = env.HOME || env.USERPROFILE;
  return home ? [join(home, '.kube', 'config')] : [];
}

/** The chosen contexts, by the names of their clusters. */
function chooseContexts(config: Kubeconfig, flags: ClusterFlags): Map<string, string> {
  const known = [...config.contexts.keys()];
  const choices = `choose with --context from: ${oneLine(known.join(', '), 1000)}`;
  if (known.length === 0) throw new UserError('the kubeconfig has no contexts; name another with --kubeconfig');

  const wanted = [...(flags.context ?? []), ...(flags.allContexts ? ['*'] : [])];
  if (wanted.length === 0) {
    if (!config.current) throw new UserError(`the kubeconfig has no current context; ${choices}`);
    if (!config.contexts.has(config.current))
      throw new UserError(`the current context ${quoted(config.current)} is not in the kubeconfig; ${choices}`);
    wanted.push(config.current);
  }

  const matches = wanted.flatMap((text) => {
    const equals = config.contexts.has(text) ? -1 : text.indexOf('=');
    const pattern = text.slice(equals + 1);
    const contexts = config.contexts.has(pattern) ? [pattern] : known.filter((each) => matchesGlob(pattern, each));
    if (contexts.length === 0) throw new UsageError(`the kubeconfig has no context ${quoted(pattern)}; ${choices}`);
    return contexts.map((context) => ({ context, name: equals < 0 ? undefined : text.slice(0, equals) }));
  });

  const chosen = new Map<string, string>();
  for (const { context, name: given } of matches) {
    // A context that was given a name is not taken a second time by a glob.
    if (given === undefined && matches.some((other) => other.context === context && other.name !== undefined)) continue;
    const name = given ?? context;
    const rival = chosen.get(name) ?? context;
    if (rival !== context)
      throw new UsageError(
        `the contexts ${quoted(rival)} and ${quoted(context)} would both be the cluster ${quoted(name)}; ` +
          'give each its own name with --context NAME=CONTEXT',
      );
    chosen.set(name, context);
  }
  return chosen;
}

async function findEndpoints(flags: ClusterFlags, env: NodeJS.ProcessEnv): Promise<Endpoint[]> {
  const files = kubeconfigFiles(flags, env);
  const config = await readKubeconfig(files);
  if (config) {
    const chosen = chooseContexts(config, flags);
    if (flags.clusterName !== undefined && chosen.size > 1)
      throw new UsageError('--cluster-name fits only one cluster; name several with --context NAME=CONTEXT');
    return [...chosen].map(([name, context]) =>
      contextEndpoint(config, context, checkedName(flags.clusterName ?? name), env),
    );
  }
  // Whoever asked for a file or a context does not mean the Pod's cluster.
  const asked = flags.kubeconfig || env.KUBECONFIG || flags.context?.length || flags.allContexts;
  const pod = asked ? undefined : await podEndpoint(checkedName(flags.clusterName ?? 'in-cluster'), env);
  if (pod) return [pod];
  const where = files.length > 0 ? ` at ${files.map(quoted).join(' or ')}` : '';
  throw new UserError(`there is no kubeconfig${where}; name one with --kubeconfig or KUBECONFIG`);
}

/** Finds the clusters as kubectl would. It uses no network and runs no plugin. */
export async function loadClusters(flags: ClusterFlags, env: NodeJS.ProcessEnv = process.env): Promise<Clusters> {
  return new Clusters((await findEndpoints(flags, env)).map((endpoint) => new HttpCluster(endpoint)));
}
