import type { Command } from 'commander';

export const addRbac = (_root: Command): void => undefined;
