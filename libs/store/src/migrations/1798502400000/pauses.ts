export const PAUSES = ``;
