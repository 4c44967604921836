export const why = (): void => undefined;
