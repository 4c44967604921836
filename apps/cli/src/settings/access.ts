import type { Option } from 'commander';

export const accessOptions = (): Option[] => [];
