import { UsageError } from '#contracts';

export interface ConsoleSettings {
  /** Where people open the console. It is never taken from a request, whose headers anyone can set. */
  readonly consoleUrl?: string;
}

/** The value of a flag that is a web address with no credentials, query or fragment. An error does not repeat it. */
export function plainUrl(flag: string, text: string, example: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash))
    return new URL(url.origin + url.pathname);
  throw new UsageError(`${flag} is not an http(s) URL without a user, a ? or a #; write it as ${example}`);
}

/** It ends with a slash, since the console's own addresses are relative to it. */
export function consoleUrlOf({ consoleUrl }: ConsoleSettings): URL | undefined {
  if (consoleUrl === undefined) return undefined;
  const url = plainUrl('--console-url', consoleUrl.replace(/#\/?$/, ''), 'https://gleaner.example.com');
  if (!url.pathname.endsWith('/')) url.pathname += '/';
  return url;
}
