import { type Log, type LogLevel, createLog } from '#runtime';
import type { Progress } from './progress.js';
import { printable } from './text.js';

function forPeople(line: string): string {
  const { level, time, msg, ...fields } = JSON.parse(line) as Record<string, unknown>;
  const pairs = Object.entries(fields).map(
    ([key, value]) => `${key}=${typeof value === 'string' && /^\S+$/.test(value) ? value : JSON.stringify(value)}`,
  );
  const clock = new Date(String(time)).toTimeString().slice(0, 8);
  return `${printable([clock, String(level).padEnd(5), String(msg), ...pairs].join(' '))}\n`;
}

/** JSON lines, or on a terminal plain ones. */
export const openLog = (level: LogLevel, progress: Progress): Log =>
  createLog(level, process.stderr.isTTY ? (line) => progress.write(forPeople(line)) : undefined);
