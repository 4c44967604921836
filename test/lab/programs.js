// Finds the servers: where a LAB_* variable says, then what is installed, then the cache, fetching what is missing.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { cached, cacheFolder, publicCacheFolder } from './cache.js';
import { download } from './download.js';
import { cleanEnv, runProcess } from './processes.js';
import { holdFolder } from './resources.js';
import { CONTROLLER_PROGRAMS, KAFKA_POM, KAFKA_RELEASE, KAFKA_VERSION, PROGRAMS } from './sources.js';

const OLDEST_JAVA = 17;
const DEBIAN_POSTGRES = '/usr/lib/postgresql';

export const isRoot = () => process.getuid?.() === 0;

const onPath = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find((file) => existsSync(file));

/** `LAB_FETCH=releases` passes over the package managers, for the makers' own downloads. */
const packageManager = (name) => (process.env.LAB_FETCH === 'releases' ? undefined : onPath(name));

function chosen(variable) {
  const path = process.env[variable];
  if (path && !existsSync(path)) throw new Error(`${variable} names ${path}, which does not exist`);
  return path ? resolve(path) : undefined;
}

function printed(file, args) {
  const home = holdFolder();
  const { stdout, stderr } = spawnSync(file, args, { env: cleanEnv({ HOME: home.path }), timeout: 20_000 });
  home.remove();
  return `${stdout}${stderr}`;
}

const fetchOnce = (path, what, otherwise, fill) =>
  cached(path, async (folder) => {
    process.stderr.write(`Fetching ${what} into ${dirname(path)} (only this once)...\n`);
    await fill(folder).catch((error) => {
      throw new Error(`cannot fetch ${what}: ${otherwise}. The cause: ${error.message}`);
    });
  });

// The package managers get the user's own environment, which holds their mirrors and proxies.
const condaInstall = (spec, prefix) =>
  runProcess(onPath('micromamba'), ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec], {
    env: process.env,
  });

/** Takes one program out of the first of the packages that apt has. It installs nothing, and so needs no root. */
async function debianUnpack(name, packages, folder) {
  const work = join(folder, 'apt');
  mkdirSync(join(work, 'lists', 'partial'), { recursive: true });
  const options = { cwd: work, env: process.env };
  const own = ['-qq', '-o', `Dir::State::Lists=${work}/lists`, '-o', `Dir::Cache=${work}`];
  const apt = (...args) => runProcess(onPath('apt-get'), [...own, ...args], options);
  await apt('update');
  const fetch = ([first, ...rest]) =>
    apt('download', first).catch((error) => (rest.length > 0 ? fetch(rest) : Promise.reject(error)));
  await fetch(packages);
  await runProcess('dpkg-deb', ['-x', readdirSync(work).find((file) => file.endsWith('.deb')), 'files'], options);
  renameSync(join(work, 'files', 'usr', 'bin', name), join(folder, name));
  rmSync(work, { recursive: true });
}

async function find(name, { version, fits: [args, versions], conda, debian, release }) {
  const installed = onPath(name);
  if (installed && versions.test(printed(installed, args))) return installed;

  const install = `install ${name} ${version} and put it on PATH or in ${variableOf(name)}`;
  const otherwise = `${install}, or set LAB_FETCH=releases`;
  const fromRelease = join(cacheFolder(), `${name}-${version}`);
  const comesFrom = (path, manager) => existsSync(path) || (!existsSync(fromRelease) && packageManager(manager));
  const fromDebian = join(cacheFolder(), `${name}-debian`);
  if (debian && comesFrom(fromDebian, 'apt-get'))
    return join(await fetchOnce(fromDebian, name, otherwise, (folder) => debianUnpack(name, debian, folder)), name);
  const fromConda = conda && join(cacheFolder(), conda.replace('=', '-').concat('-conda'));
  if (conda && comesFrom(fromConda, 'micromamba')) {
    await fetchOnce(fromConda, conda.replace('=', ' '), otherwise, (folder) =>
      condaInstall(conda, join(folder, 'env')),
    );
    return join(fromConda, 'env', 'bin', name);
  }
  if (!release) {
    const platform = `${process.platform}/${process.arch}`;
    throw new Error(`there is no download of ${name} for ${platform}: work in a Linux container or VM, or ${install}`);
  }
  return join(await fetchOnce(fromRelease, name, install, (folder) => download(release, folder)), name);
}

const variableOf = (name) => `LAB_${name.toUpperCase().replaceAll('-', '_')}`;
const found = new Map();

/** The path of a program that sources.js names. */
export async function program(name) {
  const source = PROGRAMS[name] ?? CONTROLLER_PROGRAMS[name];
  if (!found.has(name)) found.set(name, chosen(variableOf(name)) ?? (await find(name, source)));
  return found.get(name);
}

export function java() {
  const inHome = process.env.JAVA_HOME && join(process.env.JAVA_HOME, 'bin', 'java');
  const isRecent = (file) => Number(/version "(\d+)/.exec(printed(file, ['-version']))?.[1]) >= OLDEST_JAVA;
  const file = chosen('LAB_JAVA') ?? [inHome, onPath('java')].find((each) => each && isRecent(each));
  if (file) return file;
  throw new Error(
    `Kafka needs Java ${OLDEST_JAVA} or later: install it (apt install default-jre-headless, brew install openjdk) and put it on PATH or in LAB_JAVA`,
  );
}

/** The folder of Kafka's jars. */
export async function kafkaLibs() {
  const libs = chosen('LAB_KAFKA_LIBS');
  if (libs) return libs;
  const maven = packageManager('mvn');
  const unpack = 'unpack a Kafka 4 release and set LAB_KAFKA_LIBS to its libs folder';
  const otherwise = maven ? `${unpack}, or set LAB_FETCH=releases` : unpack;
  const path = join(cacheFolder(), `kafka-${KAFKA_VERSION}`);
  await fetchOnce(path, `Kafka ${KAFKA_VERSION}`, otherwise, async (folder) => {
    if (!maven) return download(KAFKA_RELEASE, folder);
    writeFileSync(join(folder, 'pom.xml'), KAFKA_POM);
    const goal = ['dependency:copy-dependencies', '-DincludeScope=runtime', '-DoutputDirectory=libs'];
    await runProcess(maven, ['--batch-mode', '--quiet', '--strict-checksums', ...goal], {
      cwd: folder,
      env: process.env,
    });
  });
  return join(path, 'libs');
}

/** The folder that holds `postgres` and `initdb`. */
export async function postgresBin() {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
  const candidates = [onPath('postgres'), ...versions.map((each) => join(DEBIAN_POSTGRES, each, 'bin', 'postgres'))];
  const installed = candidates
    .filter((file) => file && existsSync(file))
    .map((file) => dirname(realpathSync(file)))
    .find((folder) => existsSync(join(folder, 'initdb')));
  const bin = chosen('LAB_POSTGRES_BIN') ?? installed;
  if (bin) return bin;

  const install = 'install its server (apt install postgresql, brew install postgresql), or set LAB_POSTGRES_BIN';
  // Postgres refuses to run as root, and no other user can read root's home.
  const path = join(isRoot() ? publicCacheFolder() : cacheFolder(), 'postgresql-conda');
  if (!existsSync(path) && !onPath('micromamba')) throw new Error(`Postgres is missing: ${install}`);
  await fetchOnce(path, 'Postgres', install, (folder) => condaInstall('postgresql', join(folder, 'env')));
  return join(path, 'env', 'bin');
}

/** Fetches whatever is missing. What only a person can install is reported before the long downloads. */
export async function fetchAll() {
  java();
  await postgresBin();
  for (const name of Object.keys(PROGRAMS)) await program(name);
  await kafkaLibs();
}

export function pgbouncer() {
  // Debian puts it in a folder that is on root's PATH only.
  const found = chosen('LAB_PGBOUNCER') ?? onPath('pgbouncer') ?? ['/usr/sbin/pgbouncer'].find(existsSync);
  if (found) return found;
  throw new Error(
    'PgBouncer is missing: install it (apt install pgbouncer, brew install pgbouncer), or set LAB_PGBOUNCER',
  );
}

export function chromium() {
  // The headless shell takes half the processor time.
  const names = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
  const found = chosen('LAB_CHROMIUM') ?? names.map(onPath).find(Boolean);
  if (!found) throw new Error("the console's tests need Chromium: install it and put it on PATH, or in LAB_CHROMIUM");
  return found;
}
