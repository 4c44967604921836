// What Gleaner's processes send to the database and to the API server, as `tap-preload.cjs` notes it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempDir, until } from '../lab/index.js';

const PRELOAD = fileURLToPath(new URL('tap-preload.cjs', import.meta.url));

/** The first that matches one of a statement's callers names its stage. */
const STAGES = {
  executor: /libs\/execution\//,
  intake: /libs\/planning\/src\/intake/,
  planner: /libs\/planning\//,
};
const BEGINS = /^\s*(start transaction|begin)/i;
const ENDS = /^\s*(commit|rollback)\s*$/i;

const sources = new Map();

/** The bundler notes where the code of each file starts. */
function sourceOf([url, line]) {
  if (!url?.startsWith('file:')) return '';
  if (!sources.has(url)) {
    let source = url;
    const lines = readFileSync(new URL(url), 'utf8').split('\n');
    sources.set(
      url,
      lines.map((text) => (source = /^\/\/ ((?:dist|node_modules)\/.*)/.exec(text)?.[1] ?? source)),
    );
  }
  return sources.get(url)[line - 1] ?? '';
}

/** Gives each statement a `stage`. Those of one transaction share theirs. */
function withStages(lines) {
  const [open, groups] = [new Map(), []];
  for (const line of lines.filter(({ sql }) => sql)) {
    if (BEGINS.test(line.sql)) groups.push(open.set(line.connection, []).get(line.connection));
    (open.get(line.connection) ?? groups[groups.push([]) - 1]).push(line);
    if (ENDS.test(line.sql)) open.delete(line.connection);
  }
  for (const group of groups) {
    const files = group.flatMap(({ callers }) => callers.map(sourceOf));
    const stage = Object.keys(STAGES).find((name) => files.some((file) => STAGES[name].test(file))) ?? 'other';
    for (const line of group) line.stage = stage;
  }
  return lines;
}

/** `env` taps the processes that are started with it. */
export function openTap(nodeOptions = '') {
  const file = join(tempDir(), 'tap');
  writeFileSync(file, '');
  const read = () =>
    readFileSync(file, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    env: { TAP_FILE: file, NODE_OPTIONS: `${nodeOptions} --require ${JSON.stringify(PRELOAD)}` },
    now: () => performance.timeOrigin + performance.now(),
    /** What was sent from the time `from` up to and including the DELETE of this path. */
    async until(from, path) {
      const isDelete = (line) => line.method === 'DELETE' && line.path === path;
      const { at: to } = await until(`the DELETE of ${path}`, () => read().find(isDelete));
      // Each process writes its own lines, a little late.
      await until('the lines of all processes', () => this.now() > to + 300);
      const lines = read().filter(({ at }) => at >= from);
      return withStages(lines.sort((a, b) => a.at - b.at)).filter(({ at }) => at <= to);
    },
  };
}

/** BEGIN and COMMIT count, and so does each of several statements that travel as one text. */
export function countOf(lines) {
  const statements = lines.flatMap(({ sql }) => sql?.split(/;(?=\s*\S)/) ?? []);
  return { statements: statements.length, transactions: statements.filter((sql) => BEGINS.test(sql)).length };
}

export const timelineOf = (lines, from) =>
  lines.map(({ at, ms, stage = 'HTTP', sql, method, path }) => {
    const what = (sql ?? `${method} ${path}`).replace(/\s+/g, ' ').slice(0, 110);
    return `${(at - from).toFixed(1).padStart(6)} ${(ms?.toFixed(1) ?? '').padStart(5)} ${stage.padEnd(8)} ${what}`;
  });
