import { EXIT, printable } from '#contracts';
import {
  type PolicyChoice,
  formatProblem,
  loadPolicyFiles,
  misspeltIssues,
  policyCrdYaml,
  policyJsonSchema,
  runCases,
  testJsonSchema,
  windowCrdYaml,
  windowJsonSchema,
} from '#policy';
import type { Format } from '../../options.js';
import { isData, printValue } from '../../output/lists.js';
import { print, remark, styled } from '../../output/text.js';

export async function validate(files: string[]): Promise<void> {
  const { documents, windows, warnings, inspect } = await loadPolicyFiles(files);
  for (const warning of [...warnings, ...inspect(misspeltIssues).map(formatProblem)]) remark(`warning: ${warning}`);
  const names = [...documents.map(({ metadata }) => metadata.name), ...windows.map(({ name }) => `the window ${name}`)];
  await print(names.map((name) => `${name} is valid\n`).join('') || 'There are no policies.\n');
}

export async function test(files: string[], flags: PolicyChoice & { output: Format }): Promise<void> {
  const results = await runCases(files, flags);
  const failed = results.filter(({ failures }) => failures.length > 0).length;
  if (failed > 0) process.exitCode = EXIT.checkFailed;
  if (isData(flags.output)) return printValue({ items: results }, flags.output);
  const lines = results.flatMap(({ name, failures }) => [
    `${failures.length > 0 ? styled('red', 'FAILED') : styled('green', 'ok    ')}  ${printable(name)}`,
    ...failures.map((failure) => `        ${printable(failure)}`),
  ]);
  await print(`${lines.join('\n')}\n${results.length - failed} passed, ${failed} failed\n`);
}

export const schema = ({ tests, windows }: { tests?: boolean; windows?: boolean }): Promise<void> =>
  printValue(tests ? testJsonSchema() : windows ? windowJsonSchema() : policyJsonSchema(), 'json');

export const crd = (): Promise<void> => print(`${policyCrdYaml()}---\n${windowCrdYaml()}`);
