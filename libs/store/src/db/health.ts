import { codeOf, messageOf } from '#contracts';
import { DiskFull, type DiskSpace, type Metrics, type Readiness, isNoSpace, readDiskSpace, sleep } from '#runtime';

const LOOK_EVERY_MS = 3000;
/** A server's disk shows only in its errors. What has failed is tried again within 8 seconds, so a disk that stays full keeps being reported. */
const FULL_FOR_MS = 20_000;
/** One segment of the write-ahead log. With less room, the embedded database can stop at any commit. */
export const LEAST_ROOM_BYTES = 16 * 2 ** 20;

/** Asks a server whether it can be used. */
export interface Probe {
  /** Rejects with the reason why not. */
  check(): Promise<void>;
  close(): void;
}

export interface VolumeUse {
  /** Of the embedded database's files. */
  readonly sizeBytes: number;
  /** What it holds, with room for the write-ahead log. */
  readonly usedBytes: number;
  readonly limitBytes: number;
  /** Set while it is near its limit: the figures and the fix. */
  readonly warning?: string;
}

/** What keeps a database from working, for errors, `status`, `/readyz` and the metrics. */
export class Health {
  /** The clock by which a failure ages. */
  now = (): number => performance.now();
  /** The pruner's last look at an embedded database. */
  volume?: VolumeUse;
  private lack?: { readonly message: string; readonly at: number };
  private space?: DiskSpace;
  private outage?: string;
  private isReporting = false;
  private readonly stopping = new AbortController();

  constructor(
    private readonly folder?: string,
    private readonly probe?: Probe,
  ) {}

  /** Returns the error to throw for a failed call. It is no `UserError`, since the caller is to try again. */
  explain(error: unknown): unknown {
    if (!isNoSpace(error)) return error;
    const { message } = new DiskFull(this.folder ?? "Postgres's data", messageOf(error));
    this.lack = { message, at: this.now() };
    return Object.assign(new Error(message, { cause: error }), { code: codeOf(error) });
  }

  /** If the disk is full, the words that say so. */
  async readDiskFull(): Promise<string | undefined> {
    if (this.folder) this.space = await readDiskSpace(this.folder);
    return this.diskFull;
  }

  async look(): Promise<void> {
    this.outage = await Promise.all([this.readDiskFull(), this.probe?.check()]).then(() => undefined, messageOf);
  }

  /** Keeps `/readyz` and the disk's gauges up to date until the database is closed. Jobs that share a process may each call it. */
  report(readiness: Readiness, metrics: Metrics): void {
    if (this.isReporting) return;
    this.isReporting = true;
    readiness.add(() => this.diskFull ?? this.outage);
    const gauge = (name: string, help: string, read: () => number | undefined): void => {
      const made = metrics.gauge(name, help);
      metrics.beforeScrape(() => {
        const value = read();
        return value === undefined ? made.remove({}) : made.set(value);
      });
    };
    gauge('disk_full', "Whether the database's disk is full.", () => Number(this.diskFull !== undefined));
    gauge('disk_free_bytes', "Free space on the embedded database's disk.", () => this.space?.freeBytes);
    gauge('disk_size_bytes', "The size of the embedded database's disk.", () => this.space?.sizeBytes);
    gauge('database_size_bytes', "The size of the embedded database's files.", () => this.volume?.sizeBytes);
    gauge('database_used_bytes', 'What the embedded database needs, by estimate.', () => this.volume?.usedBytes);
    gauge('database_limit_bytes', 'The most that the embedded database may take.', () => this.volume?.limitBytes);
    void this.keepLooking(this.stopping.signal);
  }

  close(): void {
    this.stopping.abort();
    this.probe?.close();
  }

  private get diskFull(): string | undefined {
    if (this.folder && this.space && this.space.freeBytes < LEAST_ROOM_BYTES)
      return new DiskFull(this.folder, `${Math.floor(this.space.freeBytes / 2 ** 20)} MiB are free`).message;
    return this.lack && this.now() - this.lack.at < FULL_FOR_MS ? this.lack.message : undefined;
  }

  private async keepLooking(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(LOOK_EVERY_MS, signal)) await this.look();
  }
}
