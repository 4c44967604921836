import { readFile, stat } from 'node:fs/promises';
import { UsageError, codeOf, grantsOf, messageOf } from '#contracts';
import { EncodingError, type Log, decodeText, watchFiles } from '#runtime';
import { identityWith } from './grants.js';
import { type Authority, type Identity, digestOfToken } from './identity.js';
import { type GroupSource, type TokensFile, parseTokens } from './tokens-file.js';

const LARGEST_FILE_BYTES = 256 * 1024;
const POLL_MS = 500;
/** For callers who are not signed in, so it says nothing of the file. */
const FAULT = "the server's tokens file is invalid or gone, so none of its tokens works now; the server's log says why";

async function read(path: string): Promise<string> {
  try {
    const info = await stat(path);
    if (info.isFile() && info.size <= LARGEST_FILE_BYTES) return decodeText(await readFile(path), { lossy: true });
  } catch (error) {
    if (error instanceof EncodingError) throw new UsageError(`--tokens: ${error.message}`);
    // The path is not repeated: it may be a token that was given in its place.
    throw new UsageError(`--tokens: cannot read the file (${codeOf(error)}); check its path and its permissions`);
  }
  throw new UsageError(
    `--tokens: ${path} is not a file of at most ${LARGEST_FILE_BYTES >> 10} KiB; name the tokens file`,
  );
}

/** The tokens and groups of a file. While it is invalid or gone there are none, since the edit may have been meant to revoke one. */
export class NamedTokens implements Authority {
  fault?: string;

  private constructor(private file: TokensFile) {}

  /** Throws if the file is invalid now, and follows it until the signal aborts. */
  static async open(path: string, adminToken: string | undefined, log: Log, signal: AbortSignal): Promise<NamedTokens> {
    const parse = (text: string): TokensFile => parseTokens(path, text, adminToken);
    const first = await read(path);
    const tokens = new NamedTokens(parse(first));
    void watchFiles({
      read: () => read(path),
      known: first,
      onChange: (text) => {
        [tokens.file, tokens.fault] = [parse(text), undefined];
        log.info({ tokens: tokens.file.holders.size, groups: tokens.file.groups.length }, 'the tokens were reloaded');
      },
      onError: (error) => {
        [tokens.file, tokens.fault] = [{ holders: new Map(), groups: [] }, FAULT];
        log.error(
          { error: messageOf(error) },
          'the tokens file is invalid; none of its tokens works until it is fixed',
        );
      },
      intervalMs: POLL_MS,
      signal,
    });
    return tokens;
  }

  identify(token: string): Identity | undefined {
    return this.file.holders.get(digestOfToken(token));
  }

  /** Someone with what they hold already, and with all that the file grants their groups. */
  withGroups(identity: Identity, from: GroupSource, groups: readonly string[]): Identity {
    const theirs = this.file.groups.filter((group) => group.from === from && groups.includes(group.name));
    return identityWith(identity.actor, [...grantsOf(identity), ...theirs.map(({ grant }) => grant)]);
  }
}
