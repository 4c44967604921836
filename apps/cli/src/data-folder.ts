import { existsSync } from 'node:fs';
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { UserError, codeOf, messageOf } from '#contracts';
import { DiskFull, isNoSpace, lockFolder, syncFolder } from '#runtime';

/** How a query command finds the `run` that has the folder. */
export interface Announcement {
  readonly url: string;
  readonly token: string;
  readonly pid: number;
  /** In PEM, if it serves HTTPS. */
  readonly certificate?: string;
}

/** The folder of an embedded Gleaner: its database, watermark, key, lock and address. Only its owner can read it. */
export class DataFolder {
  readonly path: string;

  constructor(given: string | undefined) {
    const state = process.env.XDG_STATE_HOME || path.join(os.homedir(), '.local', 'state');
    this.path = path.resolve(given ?? path.join(state, 'gleaner'));
  }

  at(name: 'database' | 'journal' | 'watermark' | 'backup.key' | 'server.json' | 'lock' | 'moved'): string {
    return path.join(this.path, name);
  }

  /** Returns undefined if another process has the lock. It removes an address that a killed `run` left behind. */
  async tryLock(): Promise<(() => Promise<void>) | undefined> {
    try {
      const first = await mkdir(this.path, { recursive: true, mode: 0o700 });
      for (let made = this.path; first && made.length >= first.length; made = path.dirname(made))
        await syncFolder(path.dirname(made));
      const unlock = await lockFolder(this.path);
      if (unlock) await this.announce(undefined);
      return unlock;
    } catch (error) {
      if (isNoSpace(error)) throw new DiskFull(this.path, messageOf(error));
      throw new UserError(
        `cannot use the data folder ${this.path}: ${messageOf(error)}; fix that, or choose another with --data-dir`,
      );
    }
  }

  async lock(): Promise<() => Promise<void>> {
    const unlock = await this.tryLock();
    if (unlock) return unlock;
    const pid = (await this.announcement())?.pid;
    throw new UserError(
      `the data folder ${this.path} is locked by another Gleaner${pid ? ` (process ${pid})` : ''}; stop that one, or choose another with --data-dir`,
    );
  }

  async announcement(): Promise<Announcement | undefined> {
    try {
      const text = await readFile(this.at('server.json'), 'utf8');
      const { url, token, pid, certificate } = JSON.parse(text) as Partial<Announcement>;
      return url && token && pid ? { url, token, pid, certificate } : undefined;
    } catch {
      return undefined;
    }
  }

  announce(announcement: Announcement | undefined): Promise<void> {
    const file = this.at('server.json');
    return announcement ? writeDurably(file, JSON.stringify(announcement)) : rm(file, { force: true });
  }

  /** It is 0 in a folder that has had no database, or only one of format 1. */
  async watermark(): Promise<number> {
    const file = this.at('watermark');
    const text = existsSync(file) ? (await readFile(file, 'utf8')).trim() : '0';
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw new UserError(`${file} is damaged; remove it, and run \`gleaner pause\` if the database is an older copy`);
  }

  saveWatermark(level: number): Promise<void> {
    return writeDurably(this.at('watermark'), `${level}\n`);
  }

  /** Where `gleaner migrate` moved the database, if it did. */
  async movedTo(): Promise<string | undefined> {
    return existsSync(this.at('moved')) ? (await readFile(this.at('moved'), 'utf8')).trim() : undefined;
  }

  noteMove(place: string): Promise<void> {
    return writeDurably(this.at('moved'), `${place}\n`);
  }

  movedError(place: string): UserError {
    return new UserError(
      `the database in ${this.path} was moved to Postgres at ${place}; run Gleaner with --database-url and ask that one, or remove ${this.at('moved')} to go back to the folder as it was then`,
    );
  }

  /** Hands `use` the folder's own backup key, which is made the first time. */
  async backupKey<Result>(newKey: () => string, use: (key: string) => Result): Promise<Result> {
    const file = this.at('backup.key');
    if (!existsSync(file)) await writeDurably(file, `${newKey()}\n`);
    try {
      return use(await readFile(file, 'utf8'));
    } catch (error) {
      throw new UserError(
        `${file} is damaged (${codeOf(error) ?? 'it holds no key'}); restore it from a copy, or move it aside to go on with a new key, which cannot open the earlier backups`,
      );
    }
  }
}

async function writeDurably(file: string, text: string): Promise<void> {
  try {
    const handle = await open(`${file}.new`, 'w', 0o600);
    await handle
      .writeFile(text)
      .then(() => handle.sync())
      .finally(() => handle.close());
    await rename(`${file}.new`, file);
    await syncFolder(path.dirname(file));
  } catch (error) {
    throw isNoSpace(error) ? new DiskFull(path.dirname(file), messageOf(error)) : error;
  }
}
