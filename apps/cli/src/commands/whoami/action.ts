import { type Grant, limitInWords } from '#contracts';
import { Client } from '../../client.js';
import type { ListFlags } from '../../filters.js';
import { isData, printValue } from '../../output/lists.js';
import { print } from '../../output/text.js';
import { paragraphs } from '../../output/wrap.js';

export const whoami = (flags: ListFlags): Promise<void> =>
  Client.use(flags, async (client) => {
    const reply = await client.call('whoami');
    const grants: readonly Grant[] = reply.grants ?? [{ role: reply.role }];
    const lines = [`Actor: ${reply.actor}`, ...grants.map((grant) => `Role: ${grant.role} of ${limitInWords(grant)}`)];
    await (isData(flags.output) ? printValue(reply, flags.output) : print(paragraphs(lines, flags.output === 'wide')));
  });
