import { limitsInWords } from '#contracts';
import { Client } from '../../client.js';
import type { ListFlags } from '../../filters.js';
import { remarkIfStopped } from '../../output/connection.js';
import { isData, printValue } from '../../output/lists.js';
import { print, remark } from '../../output/text.js';
import { statusText } from './output.js';

export const status = (flags: ListFlags): Promise<void> =>
  Client.use(flags, async (client) => {
    const wide = flags.output === 'wide';
    const reply = await client.call('getStatus', wide || isData(flags.output) ? {} : { streams: 'blind' });
    remarkIfStopped(client);
    if (reply.scope) remark(`This counts only what is within your scope: ${limitsInWords(reply.scope)}.`);
    await (isData(flags.output) ? printValue(reply, flags.output) : print(statusText(reply, wide)));
  });
