import { join } from 'node:path';
import { cacheFolder, cached } from '../lab/cache.js';
import { cleanEnv } from '../lab/index.js';
import { ROOT, succeed } from '../support/command.js';

/** The commit of each released format. */
export const RELEASES = { 'format 1': '9bf7a1b' };

const LONGEST_BUILD_MS = 600_000;

/** The command of an earlier release, built once from the project's history. */
export async function release(commit) {
  const folder = await cached(join(cacheFolder(), `release-${commit}`), async (into) => {
    // The user's registry may need their certificates.
    const env = cleanEnv({ NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS });
    const [archive, options] = [join(into, 'source.tar'), { cwd: into, env, ms: LONGEST_BUILD_MS }];
    await succeed(['git', 'archive', '--output', archive, commit], { ...options, cwd: ROOT }).catch((error) => {
      throw new Error(`the upgrade test needs the commit ${commit}; run \`git fetch --unshallow\``, { cause: error });
    });
    await succeed(['tar', '-xf', archive], options);
    // The tests need neither its console nor its types checked, so its own build tools are not installed.
    await succeed(['npm', 'ci', '--omit=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'], options);
    await succeed([process.execPath, join(ROOT, 'infra/scripts/compile.mjs')], options);
  });
  return [process.execPath, join(folder, 'dist/apps/cli/src/main.js')];
}
