export const STORAGE = ``;
