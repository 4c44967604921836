// A test's processes live for seconds, so they spend most of their processor time on starting, and on optimising code
// that they will hardly run again. These settings save that. The benchmarks, the soak and the demo do without them.
import { fileURLToPath } from 'node:url';

export const underJest = 'JEST_WORKER_ID' in process.env;

const PRELOAD = fileURLToPath(new URL('short-lived-preload.cjs', import.meta.url));

export const SHORT_LIVED_ENV = underJest
  ? {
      NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}`,
      // With this set, Node parses all its root certificates at every start.
      NODE_EXTRA_CA_CERTS: undefined,
      // Kubernetes, etcd and Helm collect garbage less often.
      GOGC: '400',
      // Their idle threads otherwise spin, on processors that other tests are waiting for.
      GOMAXPROCS: '1',
    }
  : {};

export const SHORT_LIVED_JVM = underJest
  ? [
      '-XX:TieredStopAtLevel=1',
      '-XX:+IgnoreUnrecognizedVMOptions',
      '-XX:+UnlockDiagnosticVMOptions',
      '-XX:-BytecodeVerificationRemote',
    ]
  : [];

// Tests kill Postgres but not the machine, so what it has written survives without a sync.
export const SHORT_LIVED_POSTGRES = underJest ? ['-c', 'fsync=off'] : [];
