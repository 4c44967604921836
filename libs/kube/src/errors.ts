import { UserError, codeOf, messageOf } from '#contracts';

const LONGEST_QUOTE = 400;

/** Makes text from a server or a file safe for one line of a terminal. */
export function oneLine(text: string, longest = LONGEST_QUOTE): string {
  const cut = text.length > longest ? `${text.slice(0, longest)}...` : text;
  return cut.replace(/[\s\p{Cc}\p{Cf}\p{Surrogate}]+/gu, ' ').trim();
}

export const quoted = (text: string): string => `"${oneLine(text, 260)}"`;

/**
 * A call that failed. `detail` is the message without the cluster's name.
 * `status` is the HTTP status, when the server answered with one.
 */
export class KubeError extends UserError {
  constructor(
    cluster: string,
    readonly detail: string,
    readonly status?: number,
  ) {
    super(`cluster ${cluster}: ${detail}`);
  }
}

/**
 * A watch whose connection broke after it had begun. Its events are valid, so a new watch can resume after the last
 * one.
 */
export class WatchCut extends KubeError {
  /**
   * `isSilent`: the connection stayed open and carried nothing, so it may have broken long ago.
   * `wasPinged`: pings kept the connection busy and went unanswered, so an idle timeout is an unlikely cause.
   */
  constructor(
    cluster: string,
    cause: string,
    readonly isSilent: boolean,
    readonly wasPinged = false,
  ) {
    super(cluster, `${cause}; check the server, and any load balancer or proxy on the way`);
  }
}

/** An object could not be created because its Namespace does not exist. */
export class NamespaceMissing extends KubeError {
  constructor(cluster: string, what: string) {
    super(cluster, `cannot ${what}: its Namespace does not exist; create that first`, 404);
  }
}

/** The parts of a Kubernetes Status that are read here. The server may have sent anything. */
export interface Status {
  kind?: unknown;
  code?: unknown;
  reason?: unknown;
  message?: unknown;
  details?: { name?: unknown; kind?: unknown; causes?: unknown } | null;
}

function faultyFields(status: Status | undefined): string {
  const causes = status?.details?.causes;
  const fields = Array.isArray(causes) ? causes.map((cause: { field?: unknown } | null) => cause?.field) : [];
  return fields.filter((field) => typeof field === 'string').join(', ');
}

/** Explains an answer that is not a success. `mayEcho` leaves out the server's message, which can repeat an object. */
export function statusError(cluster: string, what: string, code: number, status?: Status, mayEcho = false): KubeError {
  const message = mayEcho ? faultyFields(status) : typeof status?.message === 'string' ? status.message : '';
  const detail = message ? `${code}: ${oneLine(message)}` : `${code}`;
  const explain = (): string => {
    if (code === 401) return 'the credentials were not accepted (401); log in again, or renew them in the kubeconfig';
    if (code === 403) return `forbidden (${detail}); grant the permission, or check which admission rule denies it`;
    if (code === 404) return `not served (${detail}); check the server's address, and that the kind is installed`;
    if (code === 410) return 'the version that was asked for has expired (410); list again';
    if (code === 429) return 'the server is overloaded (429); try again later';
    if (code >= 500) return `the server failed (${detail}); check the API server and what it calls for this kind`;
    if (code < 400) return `an unexpected answer (${code}); check that the kubeconfig names the API server itself`;
    return `refused (${detail}); fix the cause that the server gives`;
  };
  return new KubeError(cluster, `cannot ${what}: ${explain()}`, code);
}

export const invalidResponse = (cluster: string, what: string, fault: string): KubeError =>
  new KubeError(cluster, `cannot ${what}: ${fault}; check the server's address, and any proxy on the way`);

/** Node refused to build the request, as for a damaged key. Its message could quote a credential. */
export const unusableCredentials = (cluster: string, error: unknown): KubeError =>
  new KubeError(
    cluster,
    `its credentials cannot be used (${codeOf(error) ?? 'damaged'}); renew them in the kubeconfig`,
  );

/** Explains a call that got no complete response. */
export function unreachable(cluster: string, server: string, error: unknown): KubeError {
  const code = codeOf(error);
  const cause = oneLine(code ?? messageOf(error));
  if (/^(UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|(DEPTH_ZERO_)?SELF_SIGNED)/.test(code ?? ''))
    return new KubeError(
      cluster,
      `TLS with ${server} failed (${cause}); give its CA certificate as certificate-authority in the kubeconfig, or, where that has none, in the system's trust store or SSL_CERT_FILE`,
    );
  return new KubeError(
    cluster,
    /CERT|TLS|SSL|SIGNATURE|EPROTO/.test(code ?? '')
      ? `TLS with ${server} failed (${cause}); check the certificates and the server's name in the kubeconfig`
      : `cannot reach ${server} (${cause}); check that the server is up and that the kubeconfig has its address`,
  );
}
