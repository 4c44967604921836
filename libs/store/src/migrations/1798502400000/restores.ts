export const RESTORES = ``;
