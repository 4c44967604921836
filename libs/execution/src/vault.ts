import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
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

/** Encrypts backups. */
export class Vault {
  readonly keyId: string;
  readonly #key: Buffer;

  /** `origin` says where the key came from, for the error. */
  constructor(base64: string, origin: string) {
    this.#key = Buffer.from(base64.trim(), 'base64');
    if (this.#key.length !== KEY_BYTES || !/^[\w+/-]+=*$/.test(base64.trim()))
      throw new UsageError(`${origin} is not 32 bytes in base64; a new key is made by: openssl rand -base64 32`);
    this.keyId = createHmac('sha256', this.#key).update('gleaner key id').digest('hex').slice(0, 16);
  }

  static newKey(): string {
    return randomBytes(KEY_BYTES).toString('base64');
  }

  seal(identity: Identity, object: KubeObject): Sealed {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#key, nonce).setAAD(contextOf(identity));
    const text = Buffer.concat([cipher.update(JSON.stringify(object)), cipher.final()]);
    return {
      keyId: this.keyId,
      sealed: Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), text]).toString('base64'),
    };
  }

  open(backup: Identity & Sealed): KubeObject {
    if (backup.keyId !== this.keyId)
      throw new UserError(
        `the backup was made with the key ${backup.keyId}, not ${this.keyId}; set GLEANER_BACKUP_KEY to that key`,
      );
    const bytes = Buffer.from(backup.sealed, 'base64');
    if (bytes[0] !== FORMAT) throw new UserError('the backup was written by a newer Gleaner; upgrade this one');
    const textAt = 1 + NONCE_BYTES + TAG_BYTES;
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.#key, bytes.subarray(1, 1 + NONCE_BYTES), {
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
