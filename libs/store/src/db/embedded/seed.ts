// An empty database, which the build makes. Copying it is several times quicker than initdb.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { inPackage } from '#runtime';

const SEED = inPackage('libs/store/seed/empty.tar.gz');

export const readSeed = (): Blob => new Blob([gunzipSync(readFileSync(SEED))]);

/** In small pieces: PGlite would unpack it in memory, and glibc would then keep tens of megabytes in every thread. */
export async function unpackSeed(folder: string): Promise<void> {
  const { extract } = await import('tar');
  await extract({
    file: SEED,
    cwd: folder,
    maxReadSize: 2 ** 14,
    strict: true,
    strip: 1,
    preserveOwner: false,
    noMtime: true,
  });
}
