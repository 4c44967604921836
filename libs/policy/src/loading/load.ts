import { resolve } from 'node:path';
import { EXIT, UsageError } from '#contracts';
import { type FileWatch, decodeText, watchFiles } from '#runtime';
import { MAX_FILE_BYTES } from '../input/documents.js';
import { EXTENSIONS, type InputFile, listFiles, readUpTo, unreadable } from '../input/files.js';
import { printable } from '../language/issues.js';
import { type PolicyFile, type PolicySet, parsePolicyFiles } from './parse.js';

export const MAX_TOTAL_BYTES = 8 * 1024 * 1024;
const POLL_MS = 1000;

/** Standard input and pipes give their content once, and it must still be there when another file changes. */
const piped = new Map<string, Promise<Buffer>>();

function contentOf(file: InputFile): Promise<Buffer> {
  const content = piped.get(file.path) ?? readUpTo(file, MAX_FILE_BYTES);
  if (file.size === undefined) piped.set(file.path, content);
  return content;
}

async function readPolicyFiles(paths: readonly string[]): Promise<PolicyFile[]> {
  const files = new Map<string, PolicyFile>();
  let total = 0;
  for (const path of paths)
    try {
      const listed = await listFiles(path, false);
      if (listed.length === 0)
        throw new UsageError(printable(`the folder ${path} holds no policy; put ${EXTENSIONS} files directly in it`));
      for (const file of listed) {
        if (files.has(resolve(file.path))) continue;
        const content = await contentOf(file);
        files.set(resolve(file.path), { name: file.name, content });
        if ((total += content.length) > MAX_TOTAL_BYTES)
          throw new UsageError(`the policy files total over ${MAX_TOTAL_BYTES >> 20} MiB; keep other files elsewhere`);
      }
    } catch (error) {
      throw unreadable(error, path, EXIT.usage);
    }
  return [...files.values()];
}

/** Reads files, folders (not their subfolders) and `-` for standard input. Throws UsageError or InvalidPolicyError. */
export const loadPolicyFiles = async (paths: readonly string[]): Promise<PolicySet> =>
  parsePolicyFiles(await readPolicyFiles(paths));

/** One file's text, to send to a running Gleaner. It is checked here, so that a mistake is reported with the file's name. */
export async function loadDraft(path: string): Promise<{ name: string; text: string }> {
  const [file, ...more] = await readPolicyFiles([path]);
  if (!file || more.length > 0)
    throw new UsageError(printable(`${path} holds several files; name one, or join them with --- between them`));
  parsePolicyFiles([file]);
  return { name: printable(file.name), text: decodeText(Buffer.from(file.content)) };
}

/**
 * Reports the policies each time that the files change, until the signal aborts. The first content is reported too, so
 * that an edit just after `loadPolicyFiles` is not missed: compare revisions to skip it.
 */
export const watchPolicyFiles = (
  paths: readonly string[],
  { onChange, ...watch }: Pick<FileWatch<PolicySet>, 'onChange' | 'onError' | 'signal'>,
  intervalMs = POLL_MS,
): Promise<void> =>
  watchFiles({
    ...watch,
    intervalMs,
    read: () => readPolicyFiles(paths),
    onChange: (files) => onChange(parsePolicyFiles(files)),
  });
