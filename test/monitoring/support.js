import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { cleanEnv, program, tempDir } from '../lab/index.js';

export const pathOf = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
export const textOf = (file) => readFileSync(pathOf(file), 'utf8');

export const ALERTS = 'infra/monitoring/alerts.yaml';
export const rules = parse(textOf(ALERTS)).groups.flatMap((group) => group.rules);
export const dashboard = JSON.parse(textOf('infra/monitoring/dashboard.json'));
export const queries = dashboard.panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));

export const namesIn = (text) => [...new Set(text.match(/\bgleaner_[a-z_]*[a-z]\b/g))].sort();

/** Fails with what promtool printed. */
export async function promtool(args, input) {
  const options = { input, env: cleanEnv(), encoding: 'utf8' };
  const { status, stdout, stderr, error } = spawnSync(await program('promtool'), args, options);
  if (error) throw error;
  if (status !== 0) throw new Error(`promtool ${args.join(' ')}:\n${stdout}${stderr}`);
  return stdout;
}

/** JSON is YAML too. */
export function yamlFile(content) {
  const path = join(tempDir(), 'file.yaml');
  writeFileSync(path, JSON.stringify(content));
  return path;
}

/** A scrape's values by series, without the prefix and the quotes: `streams{cluster=main}`. */
export const seriesOf = (text) =>
  Object.fromEntries(
    [...text.matchAll(/^gleaner_(.+) (\S+)$/gm)].map(([, series, value]) => [
      series.replaceAll('"', ''),
      Number(value),
    ]),
  );
