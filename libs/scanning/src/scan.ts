import type { Finding } from '#contracts';
import type { Policy } from '#ownership';
import { type PolicyChoice, compilePolicy, formatProblem, loadChosen, unservedIssues, unservedWarnings } from '#policy';
import { judgeSource } from './judging.js';
import { type SourceFlags, openSource } from './open-source.js';
import type { Unread } from './source.js';
import { type Unchecked, uncheckedBy } from './unchecked.js';

export interface ScanResult {
  /** When the scan began. */
  readonly time: Date;
  /** Those that could be read. */
  readonly clusters: readonly string[];
  readonly policies: readonly Policy[];
  /** How many were read. */
  readonly objects: number;
  readonly findings: readonly Finding[];
  readonly unread: readonly Unread[];
  /** What the flags left out, as opposed to what could not be read. */
  readonly unchecked: readonly Unchecked[];
  readonly warnings: readonly string[];
}

/** Reads the clusters or dumps once, and judges every object under the chosen policies. It changes nothing. */
export async function runScan(
  flags: SourceFlags & PolicyChoice,
  progress: (text: string) => void,
): Promise<ScanResult> {
  const time = new Date();
  const chosen = await loadChosen(flags);
  const policies = chosen.entries.map(compilePolicy);
  const source = await openSource(flags, policies, progress);
  const { findings, objects } = await judgeSource(source, policies, progress);
  const inFiles = new Set<string>();
  const unserved = chosen.inspect((policy) => {
    inFiles.add(policy.name);
    return unservedIssues(policy, source.catalogues);
  });
  const warnings = [
    ...chosen.warnings,
    ...unserved.map(formatProblem),
    ...policies
      .filter(({ name }) => !inFiles.has(name))
      .flatMap((policy) =>
        unservedWarnings(policy, source.catalogues).map((warning) => `policy ${policy.name}: ${warning}`),
      ),
  ];
  if (objects === 0 && flags.namespace !== undefined && !flags.from)
    warnings.push(`the namespace ${flags.namespace} holds nothing that the policies read; check its name`);
  return {
    time,
    clusters: [...source.catalogues.keys()],
    policies,
    objects,
    findings,
    unread: source.unread,
    unchecked: uncheckedBy({ entries: chosen.entries, catalogues: source.catalogues, namespace: flags.namespace }),
    warnings,
  };
}
