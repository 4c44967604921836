import type { z } from 'zod';
import type { WindowEntry } from '#contracts';
import { LAST_APPLIED, type Policy } from '#ownership';
import { type SourceDocument, byPosition, readDocuments } from '../input/documents.js';
import { compileSpec } from '../language/compile.js';
import {
  InvalidPolicyError,
  type Issue,
  MAX_PROBLEMS,
  type Problem,
  closest,
  formatProblem,
  isTree,
  quoted,
  valueAtPath,
} from '../language/issues.js';
import {
  POLICY_API_VERSION,
  POLICY_KIND,
  type PackUse,
  type PolicyDocument,
  packUseSchema,
  policySchema,
} from '../language/schema.js';
import { checkShape } from '../language/shape.js';
import { policyWarnings } from '../language/warnings.js';
import { idleOwnerCluster, packUseIssues, usePack } from '../packs/use.js';
import { WindowCollector, mayBeWindow, mentionsWindow } from '../windows/collect.js';
import { WINDOW_KIND } from '../windows/schema.js';

export const MAX_POLICIES = 1000;

export interface PolicySet {
  readonly documents: PolicyDocument[];
  readonly windows: WindowEntry[];
  /** One line each: `FILE:LINE:COLUMN: field: risk; fix`. */
  readonly warnings: string[];
  /** The same, with their places apart. */
  readonly placedWarnings: Problem[];
  /** Runs a further check, such as one that needs a cluster, and places what it finds in the files. */
  readonly inspect: (check: (policy: Policy) => Issue[]) => Problem[];
}

export interface PolicyFile {
  readonly name: string;
  readonly content: Buffer | string;
}

/** Files with a mistake. `windows` are all that they hold, and are undefined if the mistake may be in one. */
export class InvalidFilesError extends InvalidPolicyError {
  constructor(
    problems: readonly Problem[],
    readonly windows?: readonly WindowEntry[],
  ) {
    super(problems);
  }
}

const KINDS = [POLICY_KIND, WINDOW_KIND];
const NO_POLICY = `the file holds no policy; add an ${POLICY_KIND}, or write {kind: List, items: []} to mean none`;

/** What stays the same when a policy passes through a cluster. */
function trimmed({ apiVersion, kind, metadata, spec }: PolicyDocument): PolicyDocument {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => key !== LAST_APPLIED);
  const kept = {
    name: metadata.name,
    ...(Object.keys(metadata.labels ?? {}).length > 0 && { labels: metadata.labels }),
    ...(annotations.length > 0 && { annotations: Object.fromEntries(annotations) }),
  };
  return { apiVersion, kind, metadata: kept, spec };
}

/** Collects the policies of several files, or all that is wrong with them. */
class Collector {
  readonly documents: PolicyDocument[] = [];
  readonly warnings: Problem[] = [];
  problems: Problem[] = [];
  readonly windows = new WindowCollector();
  /** False once a part that may be a window could not be read. */
  hasAllWindows = true;
  private readonly sources: { document: SourceDocument; policy: Policy }[] = [];
  private readonly places = new Map<string, Problem>();

  addFile({ name, content }: PolicyFile): void {
    const earlier = this.problems;
    this.problems = [];
    const windowsBefore = this.windows.entries.length;
    try {
      const documents = readDocuments(content, name);
      if (documents.length === 0) this.problems.push({ file: name, line: 1, column: 1, field: '', message: NO_POLICY });
      for (const document of documents) this.add(document);
    } catch (error) {
      if (!(error instanceof InvalidPolicyError)) throw error;
      this.problems.push(...error.problems);
    }
    // A mistake can swallow a window, as a missing `---` does.
    if (this.problems.length > 0 && mentionsWindow(content) > this.windows.entries.length - windowsBefore)
      this.hasAllWindows = false;
    this.problems = earlier.concat(this.problems.sort(byPosition));
  }

  inspect(check: (policy: Policy) => Issue[]): Problem[] {
    const found = this.sources.flatMap(({ document, policy }) =>
      check(policy)
        // The user of a pack chooses its dependents. Its links may well name tools that are not installed.
        .filter(({ path }) => path[1] === 'dependents' || valueAtPath(document.value, ['spec', 'pack']) === undefined)
        .map((issue) => document.problem(issue)),
    );
    return [...new Map(found.map((problem) => [formatProblem(problem), problem])).values()];
  }

  private add(document: SourceDocument): void {
    if (this.problems.length > MAX_PROBLEMS) return;
    const { value } = document;
    const refuse = (path: string[], message: string): void =>
      void this.problems.push(document.problem({ path, message }));
    if (Array.isArray(value) && value.length > 0) return value.forEach((_, i) => this.add(document.at([i])));
    if (!isTree(value)) return refuse([], 'this is not a policy; write a map with apiVersion, kind, metadata and spec');
    const { kind, items, metadata } = value;
    const listed = KINDS.find((each) => kind === `${each}List`);
    if (kind !== 'List' && !listed) {
      if (mayBeWindow(value)) return this.addWindow(document);
      if (typeof kind !== 'string' || closest(kind, [POLICY_KIND])) return this.addPolicy(document);
      return refuse(['kind'], `${quoted(kind)} is not ${KINDS.join(' or ')}; keep other objects in other files`);
    }
    if (!Array.isArray(items)) return refuse(['items'], 'a List needs a list of items; write items: [] to mean none');
    if (isTree(metadata) && metadata.continue)
      return refuse(['metadata', 'continue'], 'this is one page of a longer list; save all of it with kubectl get');
    for (const [i, item] of items.entries()) {
      if (listed && isTree(item)) Object.assign(item, { apiVersion: POLICY_API_VERSION, kind: listed, ...item });
      this.add(document.at(['items', i]));
    }
  }

  private addWindow(document: SourceDocument): void {
    const { problems, warnings } = this.windows.add(document);
    this.problems.push(...problems.slice(0, 1000));
    this.warnings.push(...warnings);
    if (problems.length > 0) this.hasAllWindows = false;
  }

  private addPolicy(document: SourceDocument): void {
    if (this.documents.length >= MAX_POLICIES)
      throw new InvalidPolicyError([
        document.problem({ path: [], message: `there are over ${MAX_POLICIES} policies; combine some` }),
      ]);
    if (valueAtPath(document.value, ['spec', 'pack']) !== undefined) return this.addPackUse(document);
    const { data, problems } = document.check(policySchema);
    this.problems.push(...problems.slice(0, 1000));
    if (data) this.accept(document, data, document.value as PolicyDocument);
  }

  private addPackUse(document: SourceDocument): void {
    const { data, problems } = document.check(packUseSchema);
    this.problems.push(...problems.slice(0, 1000));
    if (!data) return;
    const { metadata, spec } = document.value as { metadata: PolicyDocument['metadata']; spec: PackUse };
    const issues = packUseIssues(spec);
    this.problems.push(...issues.map((issue) => document.problem(issue)));
    const idle = spec.ownerCluster !== undefined && idleOwnerCluster('it', [spec.pack]);
    if (idle) this.warnings.push(document.problem({ path: ['spec', 'ownerCluster'], atKey: true, message: idle }));
    for (const expanded of issues.length === 0 ? usePack(metadata, spec) : []) {
      const { data: checked, issues: faults } = checkShape(policySchema, expanded);
      this.problems.push(...faults.map((issue) => document.problem(issue)));
      if (checked) this.accept(document, checked, expanded);
    }
  }

  /** `data` has its defaults filled in, and `written` has not. */
  private accept(document: SourceDocument, data: z.output<typeof policySchema>, written: PolicyDocument): void {
    const { name, namespace } = data.metadata;
    const { policy, issues } = compileSpec(name, data.spec, false);
    this.problems.push(...issues.slice(0, 1000).map((issue) => document.problem(issue)));

    const place = document.problem({ path: ['metadata', 'name'], message: '' });
    const first = this.places.get(name);
    if (first) {
      const message = `the policy "${name}" is already defined at ${first.file}:${first.line}; rename or remove one`;
      this.problems.push({ ...place, message });
    } else this.places.set(name, place);

    const warnings = policyWarnings(policy);
    if (namespace)
      warnings.push({
        path: ['metadata', 'namespace'],
        message: 'a policy has no namespace, so this limits nothing; use spec.dependents.namespaces',
      });
    this.warnings.push(...warnings.map((warning) => document.problem(warning)));
    this.sources.push({ document, policy });
    this.documents.push(trimmed(written));
  }
}

export function parsePolicyFiles(files: readonly PolicyFile[]): PolicySet {
  const collector = new Collector();
  for (const file of files) collector.addFile(file);
  const { documents, warnings, problems, hasAllWindows } = collector;
  const windows = collector.windows.entries;
  if (problems.length > 0) throw new InvalidFilesError(problems, hasAllWindows ? windows : undefined);
  return {
    documents,
    windows,
    warnings: warnings.map(formatProblem),
    placedWarnings: warnings,
    inspect: (check) => collector.inspect(check),
  };
}

/** The policies in a file's content, each of which compiles. Throws InvalidPolicyError. */
export const parsePolicies = (content: Buffer | string, file: string): PolicySet =>
  parsePolicyFiles([{ name: file, content }]);
