// What a process uses, from Linux's /proc.
import { readFileSync } from 'node:fs';

const TICKS_A_SECOND = 100;

const mebibytes = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

export const residentMiB = (pid) => mebibytes(pid, 'VmRSS');
export const peakMiB = (pid) => mebibytes(pid, 'VmHWM');

/** User and system time, with that of children which have ended. */
export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return fields.slice(11, 15).reduce((all, ticks) => all + Number(ticks), 0) / TICKS_A_SECOND;
}
