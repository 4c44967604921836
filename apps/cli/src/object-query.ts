import { type ObjectQuery, UsageError, objectQuery, valid } from '#contracts';
import type { ConnectionFlags } from './client.js';
import { flagOf } from './filters.js';
import type { Format } from './options.js';

export interface ObjectFlags extends ConnectionFlags, Omit<ObjectQuery, 'kind' | 'name'> {
  readonly output: Format;
}

/** The API's parameters for `KIND/NAME` and its flags, checked before anything is opened. */
export function queryFor(word: string, { cluster, namespace, uid, at }: ObjectFlags): ObjectQuery {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(word) ?? [];
  if (name === undefined)
    throw new UsageError('write the object as KIND/NAME, such as configmap/settings, and its namespace with -n');
  return valid(objectQuery, { kind, name, cluster, namespace, uid, at }, (key) =>
    key === 'kind' || key === 'name' ? 'KIND/NAME' : flagOf(key),
  );
}
