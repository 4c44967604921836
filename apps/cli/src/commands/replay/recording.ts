import { type Input, LARGEST_PAGE, type LogPage } from '#contracts';
import type { Client } from '../../client.js';

export const logOf = (client: Client, range: Input<'listEvents'>): AsyncGenerator<LogPage> =>
  client.replies('listEvents', { ...range, limit: LARGEST_PAGE });
