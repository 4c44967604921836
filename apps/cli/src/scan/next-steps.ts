import type { Finding } from '#contracts';
import type { ClusterFlags } from '#kube';
import type { PolicyChoice } from '#policy';

const quoted = (word: string): string => (/^[\w./:=@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const command = (words: readonly string[]): string => words.map(quoted).join(' ');

/** The flags that chose the clusters and the policies, to give to another command. */
function sameFlags(flags: ClusterFlags & PolicyChoice): string[] {
  const each = (flag: string, values: readonly (string | undefined)[] = []): string[] =>
    values.flatMap((value) => (value === undefined ? [] : [flag, value]));
  return [
    ...each('--kubeconfig', [flags.kubeconfig]),
    ...each('--context', flags.context),
    ...(flags.allContexts ? ['--all-contexts'] : []),
    ...each('--policy', flags.policy),
    ...each('--pack', flags.pack),
    ...each('--pack-clusters', flags.packClusters),
    ...each('--pack-owner-cluster', [flags.packOwnerCluster]),
  ];
}

/** What a person can do about the leaks. */
export function nextSteps(findings: readonly Finding[], flags: ClusterFlags & PolicyChoice): string[] {
  const leak = findings.find(({ verdict }) => verdict === 'Orphan' || verdict === 'Stray');
  if (!leak) return [];
  const { kind, namespace, name } = leak.object;
  const it = [...(namespace === undefined ? [] : ['-n', namespace]), `${kind.toLowerCase()}/${name}`];
  return [
    'A scan has no history, so a stray may be a look-alike, or be waiting for its owner. Next:',
    `  look at one:            ${command(['kubectl', 'get', ...it, '-o', 'yaml'])}`,
    `  keep it for good:       ${command(['kubectl', 'annotate', ...it, 'gleaner.dev/keep=true'])}`,
    `  watch, and make plans:  ${command(['gleaner', 'run', ...sameFlags(flags)])}`,
  ];
}
