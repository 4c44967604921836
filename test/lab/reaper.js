// Outlives the process that uses the lab, and cleans up after it. The end of standard input says that it has gone,
// which works for SIGKILL too, and inside jest, where a test cannot listen for signals.
import { createInterface } from 'node:readline';
import { removeFolder, signalProcess } from './sweep.js';
import { until } from './waiting.js';

const LONGEST_EXIT_MS = 2000;

// Stay until the end, should a supervisor signal the whole tree.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});

const held = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, resource } = JSON.parse(line);
  if (resource) held.set(id, resource);
  else held.delete(id);
}

const children = [...held.values()].filter(({ pid }) => pid);
for (const { pid, signal } of children) signalProcess(pid, signal);
await until('the children to end', () => children.every(({ pid }) => !signalProcess(pid, 0)), LONGEST_EXIT_MS).catch(
  () => {}, // Where nothing collects zombies, they stay visible.
);
for (const { folder } of held.values()) if (folder) removeFolder(folder);
