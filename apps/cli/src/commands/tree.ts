export const tree = (): void => undefined;
