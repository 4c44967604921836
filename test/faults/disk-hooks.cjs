// Loaded into each of Gleaner's threads by `--require`. It is the process's side of disk.js.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { join } = require('node:path');
const { threadId } = require('node:worker_threads');

const [ROOT, STATE] = ['root', 'state'].map((name) => join(process.env.LAB_DISK, name));
const { fsyncSync, writeSync } = fs;
const { open, statfs } = fs.promises;
const placeOf = (fd) => fs.readlinkSync(`/proc/self/fd/${fd}`);
const isOn = (name) => fs.existsSync(join(STATE, name));

/** Numbers of inodes are used again. */
const idOf = ({ ino, birthtimeMs }) => `${ino}-${birthtimeMs}`;

/** A sync keeps a file's bytes, but not its name. That takes a sync of its folder. */
function keep(fd) {
  const [place, stats] = [placeOf(fd), fs.fstatSync(fd)];
  if (!place.startsWith(ROOT) || !isOn('recording')) return;
  const draft = join(STATE, `draft-${threadId}`);
  if (stats.isDirectory()) {
    const entries = fs.readdirSync(place).flatMap((name) => {
      const entry = fs.lstatSync(join(place, name), { throwIfNoEntry: false });
      return entry && !entry.isSocket() ? [{ name, id: idOf(entry), isFolder: entry.isDirectory() }] : [];
    });
    fs.writeFileSync(draft, JSON.stringify(entries));
  } else fs.copyFileSync(place, draft);
  fs.renameSync(draft, join(STATE, place === ROOT ? 'root' : idOf(stats)));
}

/** The file `full` holds a pattern of the files that cannot be written to. */
function checkRoom(fd) {
  if (!isOn('full')) return;
  const place = placeOf(fd);
  if (place.startsWith(ROOT) && new RegExp(fs.readFileSync(join(STATE, 'full'), 'utf8')).test(place))
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
}

fs.fsyncSync = (fd) => {
  fsyncSync(fd);
  keep(fd);
};
fs.writeSync = (fd, ...rest) => {
  checkRoom(fd);
  return writeSync(fd, ...rest);
};
fs.promises.open = async (...given) => {
  const handle = await open(...given);
  const [sync, writeFile] = [handle.sync.bind(handle), handle.writeFile.bind(handle)];
  return Object.assign(handle, {
    sync: () => sync().then(() => keep(handle.fd)),
    async writeFile(...rest) {
      checkRoom(handle.fd);
      return writeFile(...rest);
    },
  });
};
fs.promises.statfs = async (place) => ({ ...(await statfs(place)), ...(isOn('full') && { bavail: 0 }) });
syncBuiltinESMExports();
