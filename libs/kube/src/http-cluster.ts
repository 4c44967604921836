import { randomInt } from 'node:crypto';
import { type Catalogue, type KindInfo, type KubeObject, codeOf, messageOf } from '#contracts';
import type {
  Cluster,
  DeleteOptions,
  ListOptions,
  Page,
  Pin,
  Preconditions,
  WatchEvent,
  WatchOptions,
} from './cluster.js';
import { Discovery } from './discovery.js';
import type { Endpoint } from './endpoint.js';
import { KubeError, NamespaceMissing, WatchCut, invalidResponse, oneLine, statusError } from './errors.js';
import { TIMEOUTS, NOT_SENT, type OpenBody, type Timeouts } from './exchange.js';
import { Paths } from './paths.js';
import { type Reply, fingerprintIn, isObject, isRecord, statusIn, typedAs } from './reply.js';
import { READ_FINGERPRINT, Transport } from './transport.js';
import { watchEvents } from './watch-events.js';

const PAGE_SIZE = { metadata: 2000, full: 500, data: 100 };

/** A Secret or a ConfigMap can hold a mebibyte, and Helm's often do. */
const pageSizeFor = ({ kind }: KindInfo, metadataOnly: boolean): number =>
  PAGE_SIZE[metadataOnly ? 'metadata' : kind === 'Secret' || kind === 'ConfigMap' ? 'data' : 'full'];
const WATCH_SECONDS = { least: 60, most: 90 };

const NAMESPACES: KindInfo = {
  kind: 'Namespace',
  version: 'v1',
  plural: 'namespaces',
  singular: 'namespace',
  shortNames: [],
  namespaced: false,
  watchable: true,
  deletable: true,
};

/** Some aggregated APIs cannot give metadata alone, so the whole object is accepted too. */
const accepting = (metadataOnly: boolean, suffix: '' | 'List' = ''): Record<string, string> =>
  metadataOnly
    ? { accept: `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json` }
    : {};

const describe = (verb: string, kind: KindInfo, namespace: string | undefined, name: string): string =>
  oneLine(`${verb} ${kind.kind} ${kind.namespaced ? `${namespace}/` : ''}${name}`);

/** A 404 for a missing kind, group or namespace says nothing about the object. */
function isGone({ code, body }: Reply, kind: KindInfo, name: string): boolean {
  const status = code === 404 ? statusIn(body) : undefined;
  if (status?.reason !== 'NotFound' || status.details?.name !== name) return false;
  return status.details.kind !== NAMESPACES.plural || kind.plural === NAMESPACES.plural;
}

const isConflict = ({ code, body }: Reply): boolean => code === 409 && statusIn(body) !== undefined;

export class HttpCluster implements Cluster {
  readonly name: string;
  readonly server: string;
  readonly defaultNamespace?: string;
  // Truly private, so that logging a cluster cannot show its credentials.
  readonly #transport: Transport;
  readonly #discovery: Discovery;
  readonly #paths: Paths;
  #lastFingerprint?: string;

  constructor(endpoint: Endpoint, timeouts: Timeouts = TIMEOUTS) {
    this.name = endpoint.name;
    this.server = endpoint.server;
    this.defaultNamespace = endpoint.namespace;
    this.#paths = new Paths(this.name);
    this.#transport = new Transport(endpoint, timeouts);
    this.#discovery = new Discovery(this.name, this.#transport, this.#paths);
  }

  discover({ fingerprint = this.#lastFingerprint }: Pin = {}): Promise<Catalogue> {
    return this.#discovery.read(fingerprint);
  }

  async fingerprint(): Promise<string> {
    const reply = await this.#transport.call(READ_FINGERPRINT);
    const uid = this.objectIn(reply, NAMESPACES, undefined, 'kube-system') && fingerprintIn(reply);
    if (uid) return (this.#lastFingerprint = uid);
    throw new KubeError(
      this.name,
      'it has no kube-system namespace, whose UID identifies the cluster; wait until it has started',
      404,
    );
  }

  async *list(kind: KindInfo, options: ListOptions): AsyncGenerator<Page> {
    const { metadataOnly, signal, fingerprint } = options;
    const what = `list ${kind.kind}`;
    const collection = this.#paths.collection(kind, options.namespace);
    const query = this.#paths.selectors(options);
    const headers = accepting(metadataOnly, 'List');
    for (let limit = options.pageSize ?? pageSizeFor(kind, metadataOnly); ;) {
      query.set('limit', String(limit));
      const path = `${collection}?${query.toString()}`;
      const reply = await this.#transport.call({
        method: 'GET',
        path,
        headers,
        operation: 'list',
        signal,
        fingerprint,
      });
      if (reply.tooLarge && limit > 1) {
        limit = Math.ceil(limit / 8);
        continue;
      }
      const { kind: type, metadata, items: given } = this.success(reply, what);
      const items: unknown = given === null ? [] : given;
      if (typeof type !== 'string' || !isRecord(metadata) || !Array.isArray(items) || !items.every(isObject))
        throw invalidResponse(this.name, what, 'the answer is not a list');
      const { resourceVersion, remainingItemCount, continue: next } = metadata;
      if (next && (typeof next !== 'string' || next === query.get('continue')))
        throw invalidResponse(this.name, what, 'its pages do not advance');
      yield {
        items: items.map(typedAs(kind)),
        resourceVersion: typeof resourceVersion === 'string' ? resourceVersion : '',
        ...(typeof remainingItemCount === 'number' && { remaining: remainingItemCount }),
      };
      if (typeof next !== 'string' || next === '') return;
      query.set('continue', next);
    }
  }

  async *watch(kind: KindInfo, resourceVersion: string, options: WatchOptions): AsyncGenerator<WatchEvent[]> {
    const what = `watch ${kind.kind}`;
    // These two let the server choose where to start, which could skip a deletion.
    if (resourceVersion === '' || resourceVersion === '0')
      throw invalidResponse(this.name, what, 'its list gave no resourceVersion to start from');
    const seconds = options.seconds ?? randomInt(WATCH_SECONDS.least, WATCH_SECONDS.most + 1);
    const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds: String(seconds) };
    const path = `${this.#paths.collection(kind)}?${new URLSearchParams(query).toString()}`;
    const { signal, fingerprint } = options;
    const headers = accepting(options.metadataOnly);
    const answer = await this.#transport.call({
      method: 'GET',
      path,
      headers,
      operation: 'watch',
      signal,
      fingerprint,
    });
    if (!answer.stream) throw statusError(this.name, what, answer.code, statusIn(answer.body));
    yield* watchEvents(this.name, kind, this.chunksOf(answer.stream, seconds * 1000, signal));
  }

  async get(
    kind: KindInfo,
    namespace: string | undefined,
    name: string,
    { metadataOnly, fingerprint }: Pin & { metadataOnly: boolean },
  ): Promise<KubeObject | undefined> {
    const path = this.#paths.object(kind, namespace, name);
    const reply = await this.#transport.call({
      method: 'GET',
      path,
      headers: accepting(metadataOnly),
      operation: 'read',
      fingerprint,
    });
    return this.objectIn(reply, kind, namespace, name);
  }

  async delete(
    kind: KindInfo,
    namespace: string | undefined,
    name: string,
    { uid, resourceVersion }: Preconditions,
    { sendIf, fingerprint, propagation = 'Background' }: DeleteOptions = {},
  ): Promise<'Deleted' | 'Gone' | 'Conflict'> {
    const path = this.#paths.object(kind, namespace, name);
    const what = describe('delete', kind, namespace, name);
    if (!uid || !resourceVersion)
      throw new KubeError(this.name, `will not ${what}: it has no UID or resourceVersion to check; delete it by hand`);
    const preconditions = { uid, resourceVersion };
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy: propagation, preconditions };
    const reply = await this.#transport.call({ method: 'DELETE', path, body, operation: 'write', sendIf, fingerprint });
    if (reply === NOT_SENT || isConflict(reply)) return 'Conflict';
    if (isGone(reply, kind, name)) return 'Gone';
    const result = this.success(reply, what);
    if (result.status === 'Success' || isObject(result)) return 'Deleted';
    throw invalidResponse(this.name, what, 'the answer does not confirm it');
  }

  async patch(
    kind: KindInfo,
    namespace: string | undefined,
    name: string,
    mergePatch: object,
    subresource?: 'status',
    { fingerprint }: Pin = {},
  ): Promise<'Patched' | 'Gone' | 'Conflict'> {
    const path = this.#paths.object(kind, namespace, name) + (subresource ? `/${subresource}` : '');
    const headers = { ...accepting(true), 'content-type': 'application/merge-patch+json' };
    const reply = await this.#transport.call({
      method: 'PATCH',
      path,
      headers,
      body: mergePatch,
      operation: 'write',
      fingerprint,
    });
    if (isConflict(reply)) return 'Conflict';
    if (isGone(reply, kind, name)) return 'Gone';
    this.written(reply, kind, describe(subresource ? `patch the ${subresource} of` : 'patch', kind, namespace, name));
    return 'Patched';
  }

  async create(
    kind: KindInfo,
    object: KubeObject,
    { dryRun, fingerprint }: Pin & { dryRun?: boolean } = {},
  ): Promise<KubeObject | 'Exists'> {
    const { namespace, name } = object.metadata;
    const path = this.#paths.collection(kind, namespace ?? '') + (dryRun ? '?dryRun=All' : '');
    const reply = await this.#transport.call({ method: 'POST', path, body: object, operation: 'write', fingerprint });
    if (isConflict(reply) && statusIn(reply.body)?.reason === 'AlreadyExists') return 'Exists';
    if (reply.code === 404 && statusIn(reply.body)?.details?.kind === NAMESPACES.plural)
      throw new NamespaceMissing(this.name, describe('create', kind, namespace, name));
    // A review is not stored, and neither it nor its answer may have a name.
    if (name === '') return this.success(reply, `create ${kind.kind}`, true) as KubeObject;
    return this.written(reply, kind, describe('create', kind, namespace, name));
  }

  close(): void {
    this.#transport.close();
  }

  private objectIn(reply: Reply, kind: KindInfo, namespace: string | undefined, name: string): KubeObject | undefined {
    if (isGone(reply, kind, name)) return undefined;
    const what = describe('get', kind, namespace, name);
    const object = this.success(reply, what);
    if (isObject(object) && object.metadata.name === name) return typedAs(kind)(object);
    throw invalidResponse(this.name, what, 'the answer is not that object');
  }

  private success({ code, body, tooLarge }: Reply, what: string, mayEcho = false): Record<string, unknown> {
    if (code < 200 || code > 202) throw statusError(this.name, what, code, statusIn(body), mayEcho);
    if (isRecord(body)) return body;
    throw invalidResponse(this.name, what, tooLarge ? 'the answer is over 128 MiB' : 'the answer is not JSON');
  }

  /** Complaints about a malformed or invalid object quote it, and so may a webhook's about a Secret. */
  private written(reply: Reply, kind: KindInfo, what: string): KubeObject {
    const object = this.success(reply, what, kind.kind === 'Secret' || ![403, 404].includes(reply.code));
    if (isObject(object)) return object;
    throw invalidResponse(this.name, what, 'the answer does not confirm it');
  }

  /**
   * Pings find a dead connection, but not one behind a gateway, and HTTP/1.1 has none. Such a watch is as silent as that
   * of a quiet kind, and shows only in that it does not end on time.
   */
  private async *chunksOf(body: OpenBody, ms: number, signal?: AbortSignal): AsyncGenerator<Buffer> {
    let [isLate, cause] = [false, 'ECONNRESET'];
    const deadline = setTimeout(() => {
      if ((isLate = !body.hasArrived())) body.hangUp();
    }, ms + this.#transport.timeouts.watchGrace).unref();
    try {
      yield* body.chunks;
      if (body.isWhole()) return;
    } catch (error) {
      cause = codeOf(error) ?? messageOf(error);
    } finally {
      clearTimeout(deadline);
      body.hangUp();
    }
    this.#transport.throwIfEnded(signal);
    if (body.missesPings()) throw new WatchCut(this.name, "a watch's connection stopped answering", true, true);
    throw new WatchCut(this.name, isLate ? 'a watch went silent' : `a watch was cut (${cause})`, isLate);
  }
}
