export const RELISTS = `select 1;`;
