/** By name: the expression, and what it means. */
export type Columns = Record<string, readonly [expression: string, meaning: string]>;

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** The statements that make a view, with a comment on it and on each column. */
export function view(name: string, meaning: string, columns: Columns, from: string): string {
  const entries = Object.entries(columns);
  const selected = entries.map(([column, [expression]]) => `${expression} as "${column}"`);
  return [
    `create view ${name} as select ${selected.join(', ')} from ${from};`,
    `comment on view ${name} is ${literal(meaning)};`,
    ...entries.map(([column, [, means]]) => `comment on column ${name}."${column}" is ${literal(means)};`),
  ].join('\n');
}

/** Of a row `o` of `objects`. */
export const OBJECT: Columns = {
  cluster: ['o.cluster', "The object's cluster"],
  kind: ['o.kind', 'Kind or Kind.group'],
  namespace: [`nullif(o.namespace, '')`, 'Null when it is cluster-scoped'],
  name: ['o.name', "The object's name"],
  uid: ['o.uid', "The object's UID"],
};

/** Of an owner in JSON. */
export const ownerColumns = (owner: string): Columns => ({
  owner_cluster: [`${owner} ->> 'cluster'`, "The owner's cluster"],
  owner_kind: [`${owner} ->> 'kind'`, "The owner's kind"],
  owner_namespace: [`${owner} ->> 'namespace'`, "The owner's namespace"],
  owner_name: [`${owner} ->> 'name'`, "The owner's name, where known"],
  owner_uid: [`${owner} ->> 'uid'`, "The owner's UID, where known"],
});
