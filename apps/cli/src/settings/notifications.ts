import type { Option } from 'commander';

export const webhookOptions = (): Option[] => [];
export const eventOptions = (): Option[] => [];
