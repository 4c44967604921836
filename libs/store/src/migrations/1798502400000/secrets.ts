export const SECRETS = ``;
