import { execFile } from 'node:child_process';
import { z } from 'zod';
import { codeOf } from '#contracts';
import type { Endpoint } from './endpoint.js';
import { KubeError, oneLine, quoted } from './errors.js';
import type { ExecEntry } from './kubeconfig.js';
import { parseJson } from './reply.js';

const PLUGIN_TIMEOUT_MS = 60_000;

const execCredential = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => status.token || (status.clientCertificateData && status.clientKeyData)),
});
export type PluginCredential = z.infer<typeof execCredential>['status'];

function execInfo({ cluster }: Endpoint, exec: ExecEntry, ca: Buffer | undefined): string {
  const { extensions, 'certificate-authority': file, ...shared } = cluster;
  const config = extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension;
  const about = { ...shared, ...(file && { 'certificate-authority-data': ca?.toString('base64') }), config };
  return JSON.stringify({
    apiVersion: exec.apiVersion ?? 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    spec: { interactive: false, ...(exec.provideClusterInfo && { cluster: about }) },
  });
}

/** client-node's runner has no time limit, sets no KUBERNETES_EXEC_INFO, and quotes the plugin's output in errors. */
export function runPlugin(
  endpoint: Endpoint,
  exec: ExecEntry,
  ca: Buffer | undefined,
  signal: AbortSignal,
): Promise<PluginCredential> {
  const env = {
    ...endpoint.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: execInfo(endpoint, exec, ca),
  };
  const options = { env, signal, timeout: PLUGIN_TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
  return new Promise((resolve, reject) => {
    const fail = (fault: string, fix = 'run it by hand to see why, and log in again'): void =>
      reject(new KubeError(endpoint.name, `the credential plugin ${quoted(exec.command)} ${fault}; ${fix}`));
    execFile(exec.command, exec.args ?? [], options, (error, stdout) => {
      if (codeOf(error) === 'ENOENT') return fail('was not found', oneLine(exec.installHint || 'install it'));
      if (error?.killed) return fail(`gave no answer in ${PLUGIN_TIMEOUT_MS / 1000} s`);
      if (error) return fail(`failed (${error.code ?? error.signal})`);
      const result = execCredential.safeParse(parseJson(stdout));
      if (result.success) resolve(result.data.status);
      else fail('printed no ExecCredential');
    }).stdin?.end();
  });
}
