export const PLANS = ``;
