/** A JSON list of `{policy, cluster, kind, namespace, name}`. */
export const OWNERS_MARK = 'gleaner.dev/owners';
/** A JSON list of `{policy, uid}`: the ownerReferences that Gleaner added, and so may take back. */
export const REFERENCES_MARK = 'gleaner.dev/references';
