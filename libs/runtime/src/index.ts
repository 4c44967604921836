export { BackupCipher, Key, type KeySettings, MissingKey, type Sealed, keysOf } from './backup-cipher.js';
export { NAME_PATIENCE_MS, isUnresolved, tlsFaultOf } from './connection-faults.js';
export { DiskFull, type DiskSpace, isNoSpace, readDiskSpace } from './disk.js';
export { lockFolder } from './folder-lock.js';
export { keepHeapSmall } from './heap.js';
export { Log, type LogLevel, createLog } from './log.js';
export { Metrics } from './metrics.js';
export { inPackage } from './package-root.js';
export { type Host, type RunningService, hosted, runService } from './process/host.js';
export { Progress } from './process/progress.js';
export { exportRootValues, holdRootValue } from './process/root-values.js';
export { apiToken, databaseSecrets, kafkaSecrets, secrets } from './process/secrets.js';
export { Readiness } from './readiness.js';
export { backoffMs, repeat, retryForever, sleep } from './retry.js';
export {
  type KeyPair,
  MOST_SETTING_FILE_BYTES,
  type Secret,
  type TlsFiles,
  type TlsMaterial,
  checkKeyPair,
  followFile,
  followTlsFiles,
} from './setting-files.js';
export { syncFolder, syncTree } from './sync-folder.js';
export { Decoder, EncodingError, decodeText } from './text.js';
export { systemAuthorities, trusting } from './trust.js';
export { WakeSignal } from './wake-signal.js';
export { type FileWatch, watchFiles } from './watch-files.js';
export { TAG_REFUSED, explainYamlError } from './yaml-errors.js';
