import type { Catalogue, KindInfo, KubeObject } from '#contracts';

export interface Pin {
  /**
   * The call fails, unsent, if its connection leads to a cluster with another fingerprint. Connections outlive a change
   * of what an address leads to, so a fingerprint that was read on one says nothing about the next.
   */
  fingerprint?: string;
}

export interface ListOptions extends Pin {
  /** Unset means every namespace. It is ignored for a cluster-scoped kind. */
  namespace?: string;
  name?: string;
  /** A list means any of its values. Text that no label could be is refused. */
  labels?: Readonly<Record<string, string | readonly string[]>>;
  metadataOnly: boolean;
  /** The most objects in one page. */
  pageSize?: number;
  signal?: AbortSignal;
}

export interface Page {
  items: KubeObject[];
  resourceVersion: string;
  /** The server's estimate of what later pages hold. */
  remaining?: number;
}

export interface WatchOptions extends Pin {
  metadataOnly: boolean;
  /** When the server should end the watch, in seconds. By default 60 to 90. */
  seconds?: number;
  signal?: AbortSignal;
}

export type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED'; resourceVersion: string; object: KubeObject }
  | { type: 'BOOKMARK'; resourceVersion: string };

export interface Preconditions {
  uid: string;
  resourceVersion: string;
}

export interface DeleteOptions extends Pin {
  /** `Background` unless given. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  /**
   * Called just before each attempt is sent, since a proof can expire while the call waits in the queue, for a
   * connection or for `Retry-After`. If it returns false, nothing more is sent and the result is `Conflict`.
   */
  sendIf?: () => boolean;
}

/** One API server. Every failure is a `KubeError`, except that an aborted call rejects with its signal's reason. */
export interface Cluster {
  readonly name: string;
  readonly server: string;
  readonly defaultNamespace?: string;

  /**
   * The kinds that can be listed, by default in the cluster whose fingerprint was read last. It gives the same object
   * for as long as nothing changes.
   */
  discover(pin?: Pin): Promise<Catalogue>;

  /** The UID of `kube-system`, read afresh. */
  fingerprint(): Promise<string>;

  /** A consistent list of at least one page. It throws unless it finished. */
  list(kind: KindInfo, options: ListOptions): AsyncIterable<Page>;

  /**
   * What happened after the version, as it arrives. It ends when the server ends it cleanly, or throws a `WatchCut`.
   */
  watch(kind: KindInfo, resourceVersion: string, options: WatchOptions): AsyncIterable<WatchEvent[]>;

  /** Undefined only for a NotFound that names the object. */
  get(
    kind: KindInfo,
    namespace: string | undefined,
    name: string,
    options: Pin & { metadataOnly: boolean },
  ): Promise<KubeObject | undefined>;

  /** `Deleted` means accepted: a finalizer may still hold the object. */
  delete(
    kind: KindInfo,
    namespace: string | undefined,
    name: string,
    preconditions: Preconditions,
    options?: DeleteOptions,
  ): Promise<'Deleted' | 'Gone' | 'Conflict'>;

  /** A `metadata.resourceVersion` in the patch is its precondition. */
  patch(
    kind: KindInfo,
    namespace: string | undefined,
    name: string,
    mergePatch: object,
    subresource?: 'status',
    pin?: Pin,
  ): Promise<'Patched' | 'Gone' | 'Conflict'>;

  create(kind: KindInfo, object: KubeObject, options?: Pin & { dryRun?: boolean }): Promise<KubeObject | 'Exists'>;

  /** Fails the calls in flight and all later ones. */
  close(): void;
}

/** The clusters of one process. It is also their Nest token. */
export class Clusters {
  private readonly listeners = new Set<() => void>();

  constructor(private present: readonly Cluster[]) {}

  get all(): readonly Cluster[] {
    return this.present;
  }

  get(name: string): Cluster | undefined {
    return this.present.find((cluster) => cluster.name === name);
  }

  /**
   * Calls back now, and whenever a cluster has joined, left or been given another connection, until the signal aborts.
   */
  follow(listener: () => void, signal: AbortSignal): void {
    this.listeners.add(listener);
    signal.addEventListener('abort', () => this.listeners.delete(listener));
    listener();
  }

  /** Removed clusters are closed only after the listeners have run, so that none mistakes the closing for an outage. */
  replace(clusters: readonly Cluster[]): void {
    const left = this.present.filter((cluster) => !clusters.includes(cluster));
    this.present = clusters;
    for (const listener of this.listeners) listener();
    for (const cluster of left) cluster.close();
  }

  close(): void {
    for (const cluster of this.present) cluster.close();
  }
}
