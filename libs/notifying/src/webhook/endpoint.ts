// Checks a webhook's address and keys. An error names the setting, and never repeats its value.
import { UsageError } from '#contracts';

/** The limits that Standard Webhooks sets. */
const KEY_BYTES = { least: 24, most: 64 };
const MOST_KEYS = 4;
const LONGEST_URL = 4096;
const MAKE_A_SECRET = 'set it to the output of: echo whsec_$(openssl rand -base64 32)';

export type WebhookFormat = 'json' | 'slack';

export interface Endpoint {
  readonly url: URL;
  readonly format: WebhookFormat;
  readonly keys: readonly Buffer[];
}

export function parseUrl(given: string, setting: string): URL {
  const text = given.trim();
  const url = text.length <= LONGEST_URL && !/\s/.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:')
    throw new UsageError(
      `${setting} is not an http or https URL; give one of at most ${LONGEST_URL} characters, such as https://hooks.example.com/gleaner`,
    );
  try {
    decodeURIComponent(`${url.username}:${url.password}`);
  } catch {
    throw new UsageError(`${setting} has a stray % in its user name or password; write it as %25`);
  }
  return url;
}

/** Several, so that a key can be changed without a gap. */
export function parseKeys(
  text: string | undefined,
  format: WebhookFormat,
  settings: Readonly<Record<'secret' | 'slack', string>>,
): Buffer[] {
  const secrets = text?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (format === 'json' && secrets.length === 0)
    throw new UsageError(
      `the JSON webhook is signed, and needs ${settings.secret}; for Slack give ${settings.slack}, or else ${MAKE_A_SECRET}`,
    );
  if (secrets.length > MOST_KEYS)
    throw new UsageError(`${settings.secret} holds over ${MOST_KEYS} secrets; remove the old ones`);
  return secrets.map((secret) => {
    const encoded = secret.replace(/^whsec_/, '');
    const key = Buffer.from(encoded, 'base64');
    if (!/^[A-Za-z0-9+/]+={0,2}$/.test(encoded) || key.length < KEY_BYTES.least || key.length > KEY_BYTES.most)
      throw new UsageError(
        `${settings.secret} is not ${KEY_BYTES.least} to ${KEY_BYTES.most} bytes in base64; ${MAKE_A_SECRET}`,
      );
    return key;
  });
}
