import { setImmediate } from 'node:timers/promises';
import { EXIT, type Finding, UsageError } from '#contracts';
import { type ClusterFlags, loadClusters } from '#kube';
import { type AnswerSheet, type Policy, everyRead, judgeAll, needsOf, unservedKinds } from '#ownership';
import { type PolicyChoice, compilePolicy, loadChosen } from '#policy';
import type { Format } from '../options.js';
import { printList } from '../output/lists.js';
import { Progress } from '../output/progress.js';
import { print, printable, remark } from '../output/text.js';
import { FINDINGS } from '../output/views.js';
import { DumpSurvey } from '../scan/dump-survey.js';
import { LiveSurvey } from '../scan/live-survey.js';
import { nextSteps } from '../scan/next-steps.js';
import { findingsText, summaryLine, unreadLines } from '../scan/report.js';
import type { Survey } from '../scan/survey.js';

const OBJECTS_A_BATCH = 2000;
const FAILING = ['orphan', 'stray', 'unknown'];

export interface ScanFlags extends ClusterFlags, PolicyChoice {
  readonly namespace?: string;
  readonly from?: readonly string[];
  readonly all?: boolean;
  readonly failOn?: readonly string[];
  readonly output: Format;
}

function check({ failOn = [], from, context, allContexts, policy, namespace }: ScanFlags): void {
  const unknown = failOn.find((verdict) => !FAILING.includes(verdict.toLowerCase()));
  if (unknown !== undefined)
    throw new UsageError(`--fail-on does not know ${JSON.stringify(unknown)}; use any of ${FAILING.join(',')}`);
  if (from && (context || allContexts))
    throw new UsageError('--from reads a dump and no cluster; to name its cluster, write --from NAME=FILE');
  if (namespace !== undefined && !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace))
    throw new UsageError(`no namespace can be called ${JSON.stringify(namespace)}; give -n one name`);
  if ([...(from ?? []), ...(policy ?? [])].filter((source) => /(^|=)-$/.test(source)).length > 1)
    throw new UsageError('standard input can be read only once; put the others in files');
}

async function judgeSurvey(
  survey: Survey,
  policies: readonly Policy[],
  progress: Progress,
): Promise<{ findings: Finding[]; objects: number }> {
  const [facts, now] = [survey.facts(), Date.now()];
  const sheet: AnswerSheet = new Map();
  const findings: Finding[] = [];
  for (let done = 0; done < facts.length; done += OBJECTS_A_BATCH) {
    progress.show(`judged ${done.toLocaleString('en')} of ${facts.length.toLocaleString('en')} objects`);
    await setImmediate();
    for (const { rulings } of await judgeAll(facts.slice(done, done + OBJECTS_A_BATCH), policies, survey, now, sheet))
      for (const { finding } of rulings) findings.push(finding);
  }
  const keyed = findings.map((finding) => {
    const { cluster, kind, namespace, name } = finding.object;
    return { finding, key: [cluster, kind, namespace, name, finding.policy].join('\n') };
  });
  return {
    findings: keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ finding }) => finding),
    objects: facts.length,
  };
}

async function look(flags: ScanFlags, policies: readonly Policy[], progress: Progress): Promise<Survey> {
  const show = (text: string): void => progress.show(text);
  if (flags.from)
    return new DumpSurvey(flags.namespace, show).read(flags.from, flags.clusterName ?? 'dump', everyRead(policies));
  const clusters = await loadClusters(flags);
  return new LiveSurvey(flags.namespace, show).read(clusters.all, (cluster, catalogue) =>
    needsOf(policies, cluster, catalogue),
  );
}

export async function scan(flags: ScanFlags): Promise<void> {
  check(flags);
  const { entries, warnings } = await loadChosen(flags);
  const policies = entries.map(compilePolicy);
  const progress = new Progress();
  const { survey, findings, objects } = await look(flags, policies, progress)
    .then(async (survey) => ({ survey, ...(await judgeSurvey(survey, policies, progress)) }))
    .finally(() => progress.stop());

  const unserved = policies.flatMap((policy) =>
    unservedKinds(policy, survey.catalogues).map((warning) => `policy ${policy.name}: ${warning}`),
  );
  for (const warning of [...warnings, ...unserved]) remark(`warning: ${warning}`);
  const shown = findings.filter(({ verdict }) => flags.all || verdict !== 'Owned');
  const { unread } = survey;
  if (flags.output === 'table') {
    const lines = [summaryLine(findings, objects), ...unreadLines(unread), ...nextSteps(shown, flags)];
    await print(`${findingsText(shown)}${lines.map(printable).join('\n')}\n`);
  } else {
    await printList([shown], FINDINGS, flags.output, unread.length > 0 ? { unread } : {});
    unreadLines(unread).forEach(remark);
  }

  const failOn = flags.failOn?.map((verdict) => verdict.toLowerCase()) ?? [];
  if (unread.some(({ kind }) => kind === undefined)) process.exitCode = EXIT.failed;
  else if (findings.some(({ verdict }) => failOn.includes(verdict.toLowerCase()))) process.exitCode = EXIT.checkFailed;
}
