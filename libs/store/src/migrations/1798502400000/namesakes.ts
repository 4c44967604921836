// A look-up of an owner by name read its namesakes in every cluster. With the plain column it could go by
// `objects_by_place`, and `|| ''` must match no index, since other look-ups use it to keep off them all.
export const NAMESAKES = `
drop index objects_by_name;
create index objects_by_name on objects (left(name, 253), (cluster || '/'));`;
