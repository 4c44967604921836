export const history = (): void => undefined;
