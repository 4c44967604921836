import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { removeFolder, signalProcess } from './sweep.js';

const held = new Map();
let lastId = 0;
let reaper;

function tellReaper(id, resource) {
  if (!reaper) {
    const script = fileURLToPath(new URL('reaper.js', import.meta.url));
    reaper = spawn(process.execPath, [script], { detached: true, stdio: ['pipe', 'ignore', 'ignore'], env: {} });
    reaper.unref();
    reaper.stdin.on('error', () => {}).unref();
  }
  reaper.stdin.write(`${JSON.stringify({ id, resource })}\n`);
}

/**
 * Has `closeAll` call `close`. `resource` is what would outlive this process: `{pid, signal}` or `{folder}`.
 * Returns a function that lets go of it.
 */
export function hold(close, resource) {
  const id = ++lastId;
  held.set(id, { close, ...resource });
  if (resource) tellReaper(id, resource);
  return () => {
    if (held.delete(id) && resource) tellReaper(id);
  };
}

/** A new folder. `remove` deletes it now, and `keep` saves it from the clean-up. */
export function holdFolder(prefix = join(tmpdir(), 'gleaner-lab-')) {
  const path = mkdtempSync(prefix);
  const remove = () => {
    removeFolder(path);
    keep();
  };
  const keep = hold(remove, { folder: path });
  return { path, remove, keep };
}

export const tempDir = () => holdFolder().path;

/** Ends every process, proxy and folder of the lab, the newest first. The lab can be used again afterwards. */
export async function closeAll() {
  const failures = [];
  const newestFirst = [...held].reverse();
  for (const folders of [false, true]) {
    for (const [id, { close, folder }] of newestFirst) {
      if (Boolean(folder) !== folders || !held.has(id)) continue;
      try {
        await close();
        held.delete(id);
      } catch (error) {
        failures.push(error);
      }
    }
  }
  if (failures.length > 0) throw new AggregateError(failures, `the lab did not close: ${failures[0].message}`);
  if (held.size > 0) return;
  reaper?.stdin.end();
  reaper = undefined;
}

// The reaper would do this a moment later; this way it is done when the shell's prompt returns.
process.on('exit', () => {
  for (const { pid, signal } of held.values()) if (pid) signalProcess(pid, signal);
  for (const { folder } of held.values()) if (folder) removeFolder(folder);
});
