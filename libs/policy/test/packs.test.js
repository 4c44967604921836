import { readFileSync, readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { needsOf } from '#ownership';
import { PACKS, compilePolicy, dumpCatalogue, loadChosen, packDocuments, policyWarnings, runCases } from '#policy';
import { inPackage } from '#runtime';
import { readDocuments } from '../src/input/documents.js';

const FOLDER = inPackage('libs', 'policy', 'packs');
const NAMES = PACKS.map(({ name }) => name);
const DEFAULTS = PACKS.filter((pack) => pack.default).map(({ name }) => name);
const SECTIONS = readFileSync(inPackage('docs', 'packs.md'), 'utf8').split('\n## ');

const casesOf = (name) => join(FOLDER, 'cases', `${name}.yaml`);
const packsTestedBy = (name) => readDocuments(readFileSync(casesOf(name), 'utf8'), name)[0].value.packs;
const failuresOf = async (name) => (await runCases([casesOf(name)])).flatMap(({ failures }) => failures);
const compiled = async (choice) => (await loadChosen(choice)).entries.map(compilePolicy);
const yamlIn = (folder) =>
  readdirSync(folder)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => parse(file).name);

test('the catalogue matches the folder', () => {
  expect(yamlIn(FOLDER).sort()).toEqual(NAMES.toSorted());
  expect(yamlIn(join(FOLDER, 'cases')).sort()).toEqual([...NAMES, 'defaults'].sort());
});

test('all packs can be used at once', async () => {
  const names = (await compiled({ pack: NAMES })).map(({ name }) => name);
  expect(new Set(names).size).toBe(names.length);
});

describe.each(PACKS)('$name', ({ name, default: isDefault }) => {
  test('is in Audit, under its own name, and compiles without warnings', () => {
    for (const document of packDocuments(name)) {
      expect(document.metadata.name).toMatch(new RegExp(`^${name}($|-)`));
      expect(document.spec.mode).toBe('Audit');
      expect(policyWarnings(compilePolicy({ document, implied: false }))).toEqual([]);
    }
  });

  test('can be enforced, with every owner in another cluster', async () => {
    for (const { mode, owners } of await compiled({ pack: [name], packMode: 'Enforce', packOwnerCluster: 'far' }))
      expect([mode, ...new Set(owners.map((link) => link.cluster?.constant))]).toEqual(['Enforce', 'far']);
  });

  test('passes its cases', async () => {
    expect(packsTestedBy(name)).toContain(name);
    expect(await failuresOf(name)).toEqual([]);
  });

  test('has a section in the docs', () => {
    const section = SECTIONS.find((text) => text.startsWith(`${name}\n`));
    expect(section).toMatch(/\*\*Deletes\*\*.*\*\*Keeps\*\*.*\*\*Cannot know\*\*/s);
    expect(section.startsWith(`${name}\n\nDefault.`)).toBe(isDefault);
  });
});

describe('the default packs', () => {
  test('pass their cases together', async () => {
    expect(packsTestedBy('defaults')).toEqual(DEFAULTS);
    expect(await failuresOf('defaults')).toEqual([]);
  });

  test('read only metadata in a plain cluster, except of webhooks', async () => {
    const needs = [...needsOf(await compiled({}), 'main', dumpCatalogue([], [])).values()];
    expect(
      needs
        .filter(({ reads }) => reads.paths.length > 0)
        .map(({ kind }) => kind.kind)
        .sort(),
    ).toEqual([
      'MutatingWebhookConfiguration.admissionregistration.k8s.io',
      'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
    ]);
  });
});

test("a policy for '*' reads only the metadata of its dependents", async () => {
  const catalogue = dumpCatalogue([{ apiVersion: 'example.com/v1', kind: 'Gadget', namespaced: true }], []);
  const needs = needsOf(await compiled({ pack: NAMES }), 'main', catalogue);
  expect(needs.get('Gadget.example.com').reads.paths).toEqual([]);
});

test('both policies of juju-ingress read gleaner.dev/wants alike', () => {
  const [first, second] = packDocuments('juju-ingress').map(({ spec }) => spec.owners[0].deleteUnless);
  expect(second).toBe(first);
});
