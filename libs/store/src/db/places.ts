import { NAMESPACE } from '#ownership';

/** SQL expressions for where an object is. `namespace` may be null or empty. */
export type Place = Readonly<Record<'cluster' | 'kind' | 'namespace' | 'name', string>>;

export const placeOfRow = (alias: string, cluster = `${alias}.cluster`): Place => ({
  cluster,
  kind: `${alias}.kind`,
  namespace: `${alias}.namespace`,
  name: `${alias}.name`,
});

/** Of an `ObjectRef` in JSON. */
export const placeOfRef = (ref: string, cluster = `(${ref} ->> 'cluster')`): Place => ({
  cluster,
  kind: `(${ref} ->> 'kind')`,
  namespace: `(${ref} ->> 'namespace')`,
  name: `(${ref} ->> 'name')`,
});

/** A Namespace counts as being in itself. */
export const namespaceAt = ({ kind, namespace, name }: Place): string =>
  `case when ${kind} = '${NAMESPACE}' then ${name} else ${namespace} end`;
