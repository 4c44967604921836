import {
  type KeyObject,
  createSecretKey,
  createCipheriv,
  createDecipheriv,
  createHmac,
  randomBytes,
} from 'node:crypto';
import { type KubeObject, type ObjectRef, UsageError, UserError } from '#contracts';

const FORMAT = 1;
const [NONCE_BYTES, TAG_BYTES, KEY_BYTES] = [12, 16, 32];

export interface Sealed {
  readonly keyId: string;
  /** Base64 of a format byte, the nonce, the tag and the AES-256-GCM ciphertext of the object's JSON. */
  readonly sealed: string;
}

type Identity = Pick<ObjectRef, 'cluster' | 'uid'>;

/** Binds a backup to its object, so that one row cannot be passed off as another. */
const contextOf = ({ cluster, uid }: Identity): Buffer => Buffer.from(JSON.stringify([FORMAT, cluster, uid]));

/** A backup key. */
export class Key {
  /** Names it without giving it away. */
  readonly id: string;
  readonly secret: KeyObject;

  /** `origin` says where the key came from, for the error. */
  constructor(base64: string, origin: string) {
    const bytes = Buffer.from(base64.trim(), 'base64');
    if (bytes.length !== KEY_BYTES || !/^[\w+/-]+=*$/.test(base64.trim()))
      throw new UsageError(`${origin} is not 32 bytes in base64; a new key is made by: openssl rand -base64 32`);
    this.secret = createSecretKey(bytes);
    this.id = createHmac('sha256', this.secret).update('gleaner key id').digest('hex').slice(0, 16);
  }

  static generate(): string {
    return randomBytes(KEY_BYTES).toString('base64');
  }
}

export class MissingKey extends UserError {
  constructor(id: string) {
    super(`the backup was made with the key ${id}, which the executor lacks; add it to GLEANER_OLD_BACKUP_KEYS`);
  }
}

/** Encrypts backups with the present key, and opens them with that or an earlier one. */
export class BackupCipher {
  constructor(
    private readonly present: Key,
    private readonly earlier: readonly Key[] = [],
  ) {}

  get keyId(): string {
    return this.present.id;
  }

  get earlierKeyIds(): string[] {
    return this.earlier.map(({ id }) => id).filter((id) => id !== this.present.id);
  }

  seal(identity: Identity, object: KubeObject): Sealed {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.present.secret, nonce).setAAD(contextOf(identity));
    const text = Buffer.concat([cipher.update(JSON.stringify(object)), cipher.final()]);
    return {
      keyId: this.present.id,
      sealed: Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), text]).toString('base64'),
    };
  }

  open(backup: Identity & Sealed): KubeObject {
    const key = [this.present, ...this.earlier].find(({ id }) => id === backup.keyId);
    if (!key) throw new MissingKey(backup.keyId);
    const bytes = Buffer.from(backup.sealed, 'base64');
    if (bytes[0] !== FORMAT) throw new UserError('the backup was written by a newer Gleaner; upgrade this one');
    const textAt = 1 + NONCE_BYTES + TAG_BYTES;
    try {
      const decipher = createDecipheriv('aes-256-gcm', key.secret, bytes.subarray(1, 1 + NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      })
        .setAAD(contextOf(backup))
        .setAuthTag(bytes.subarray(1 + NONCE_BYTES, textAt));
      return JSON.parse(
        Buffer.concat([decipher.update(bytes.subarray(textAt)), decipher.final()]).toString(),
      ) as KubeObject;
    } catch {
      throw new UserError(`the backup of ${backup.uid} is damaged; take it from a copy of the database`);
    }
  }
}

export interface KeySettings {
  readonly backupKey?: string;
  /** With commas between them. */
  readonly oldBackupKeys?: string;
}

/** The keys that the settings give, the present one first if there is one. */
export function keysOf({ backupKey, oldBackupKeys }: KeySettings): {
  present?: Key;
  earlier: Key[];
} {
  return {
    present: backupKey === undefined ? undefined : new Key(backupKey, 'GLEANER_BACKUP_KEY'),
    earlier: oldBackupKeys?.split(',').map((key) => new Key(key, 'a key in GLEANER_OLD_BACKUP_KEYS')) ?? [],
  };
}
