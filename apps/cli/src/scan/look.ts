import { type Catalogue, UsageError } from '#contracts';
import { type ClusterFlags, loadClusters } from '#kube';
import { type Need, type Policy, needsOf } from '#ownership';
import { DumpSurvey } from './dump-survey.js';
import { LiveSurvey } from './live-survey.js';
import type { Survey } from './survey.js';

/** The flags that say where to look. */
export interface SurveyFlags extends ClusterFlags {
  readonly namespace?: string;
  readonly from?: readonly string[];
  readonly policy?: readonly string[];
}

export function checkSurveyFlags({ from, context, allContexts, policy, namespace }: SurveyFlags): void {
  if (from && (context || allContexts))
    throw new UsageError('--from reads a dump and no cluster; to name its cluster, write --from NAME=FILE');
  if (namespace !== undefined && !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace))
    throw new UsageError(`no namespace can be called ${JSON.stringify(namespace)}; give -n one name`);
  if ([...(from ?? []), ...(policy ?? [])].filter((source) => /(^|=)-$/.test(source)).length > 1)
    throw new UsageError('standard input can be read only once; put the others in files');
}

/** Reads what the policies need. `widen` asks for more of a live cluster; a dump is always read whole. */
export async function look(
  flags: SurveyFlags,
  policies: readonly Policy[],
  progress: (text: string) => void,
  widen: (needs: Map<string, Need>, catalogue: Catalogue) => Map<string, Need> = (needs) => needs,
): Promise<Survey> {
  if (flags.from)
    return new DumpSurvey(flags.namespace, progress).read(flags.from, flags.clusterName ?? 'dump', policies);
  const clusters = await loadClusters(flags);
  return new LiveSurvey(flags.namespace, progress).read(clusters.all, (cluster, catalogue) =>
    widen(needsOf(policies, cluster, catalogue), catalogue),
  );
}
