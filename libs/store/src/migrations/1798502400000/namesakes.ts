// A look-up of an owner by name read its namesakes in every cluster. `|| ''` is how look-ups keep off `objects_by_place`.
export const NAMESAKES = `
drop index objects_by_name;
create index objects_by_name on objects (left(name, 253), (cluster || ''));`;
