// Makes a fresh or changed clone ready to run: installs and builds, each only when needed.
// `--force` always builds, and `--no-build` never does. `--no-install` is for `prepare`, which npm runs as it installs.
// It runs before anything is installed, and keeps to old syntax so that an old Node gets as far as being refused.
import { spawnSync } from 'child_process';
import { createHash } from 'crypto';
import fs from 'fs';
import path from 'path';
import { fileURLToPath } from 'url';

const SETTINGS = /^(package|package-lock|tsconfig.*)\.json$/;
// Inside dist, so that any other build, which empties that folder, takes it away.
const STAMP = 'dist/.sources';

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const say = (line) => process.stderr.write(`${line}\n`);

function fail(line, status = 1) {
  say(line);
  process.exit(status);
}

function run(name, command, args) {
  // Standard output belongs to the command that follows.
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${name} failed: ${error ? error.message : 'mend what it reports above, then try again'}.`);
}

function checkNode(range) {
  const oldest = range.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    fail(`Gleaner needs Node ${oldest} or later, and this is ${process.versions.node}: install a newer Node.`);
  }
}

/** npm lists what it has installed as its last step, so an install by hand counts and an interrupted one does not. */
function isInstalled() {
  let installed;
  try {
    installed = readJson('node_modules/.package-lock.json').packages;
  } catch {
    return false;
  }
  return Object.entries(readJson('package-lock.json').packages).every(([folder, locked]) => {
    const found = installed[folder];
    if (!found) return folder === '' || locked.optional;
    return found.version === locked.version && fs.existsSync(folder);
  });
}

function install() {
  say('Installing dependencies (npm ci)...');
  // Without scripts, as `prepare` would build too. No dependency needs its own.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  const npm = process.env.npm_execpath || '';
  if (npm.endsWith('npm-cli.js')) run('npm ci', process.execPath, [npm, ...args]);
  else run('npm ci', 'npm', args);
}

const namesIn = (folder) => (fs.existsSync(folder) && fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : []);
const pathsIn = (folder) => namesIn(folder).map((name) => path.join(folder, name));
const filesUnder = (folder) => pathsIn(folder).flatMap((each) => [each, ...filesUnder(each)]);
const isFile = (file) => fs.existsSync(file) && fs.statSync(file).isFile();

/** By content, since a checkout changes times and a deleted file has none. */
function digestOfSources() {
  const sources = ['apps', 'libs'].flatMap(pathsIn).flatMap((project) => filesUnder(path.join(project, 'src')));
  sources.push(...pathsIn('apps/console'), ...filesUnder('apps/console/public'), ...pathsIn('infra/scripts'));
  const hash = createHash('sha256');
  for (const file of [...namesIn('.').filter((name) => SETTINGS.test(name)), ...sources].filter(isFile).sort()) {
    hash.update(`\0${file}\0`).update(fs.readFileSync(file));
  }
  return hash.digest('hex');
}

function build(digest, main) {
  say('Building (swc, rolldown, vite build)...');
  run('swc', process.execPath, ['infra/scripts/compile.mjs']);
  if (!isFile(main)) fail(`swc made no ${main}: check that its source exists.`);
  run('rolldown', process.execPath, ['infra/scripts/bundle.mjs']);
  run('vite build', process.execPath, ['node_modules/vite/bin/vite.js', 'build', 'apps/console']);
  fs.writeFileSync(STAMP, digest);
}

const flags = process.argv.slice(2);
if (flags.some((flag) => !['--force', '--no-build', '--no-install'].includes(flag)))
  fail('Usage: node infra/scripts/set-up.mjs [--force | --no-build | --no-install]', 2);

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));
const { engines, bin } = readJson('package.json');
checkNode(engines.node);
if (!flags.includes('--no-install') && !isInstalled()) install();
if (flags.includes('--no-build')) process.exit();

run('initdb', process.execPath, ['infra/scripts/seed.mjs']);
const digest = digestOfSources();
const isBuilt = isFile(bin.gleaner) && isFile(STAMP) && fs.readFileSync(STAMP, 'utf8') === digest;
if (flags.includes('--force') || !isBuilt) build(digest, bin.gleaner);
if ((fs.statSync(bin.gleaner).mode & 0o111) !== 0o111) fs.chmodSync(bin.gleaner, 0o755);
