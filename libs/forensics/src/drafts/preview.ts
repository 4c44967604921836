import { type DraftPreview, type Finding, type LogGap, MOST_PREVIEWED, streamKey } from '#contracts';
import {
  type AnswerCache,
  type DeletionWindow,
  type Fact,
  type FactSource,
  type Judgement,
  type Policy,
  type Ruling,
  all,
  runQueries,
  dependentKinds,
  judge,
  needsOf,
  refOf,
  whileBlind,
} from '#ownership';
import { paced } from '../pace.js';
import { type Fleet, RecordedFields } from '../replay/recorded-fields.js';
import { DraftDeletions } from './deletions.js';
import type { Merged } from './merge.js';

/** What is watched now. */
export interface Watched {
  readonly clusters: Fleet;
  /** The streams that have been listed, and the paths that each keeps. */
  readonly streams: readonly { readonly cluster: string; readonly kind: string; readonly paths: readonly string[] }[];
  /** The blind streams by key, as words. */
  readonly blindness: ReadonlyMap<string, string>;
}

type Change = DraftPreview['changes'][number];

const findingOf = ({ finding }: Ruling): Finding => finding;

const isLeak = (finding?: Finding): boolean => finding?.verdict === 'Orphan' || finding?.verdict === 'Stray';

const waitsToBeUnused = (finding?: Finding): boolean => finding?.evidence?.unusedFor !== undefined;

/** Each reason belongs to one verdict. But a shorter lifetime or `unusedFor` can delete sooner under the same reason. */
const isAlike = (a?: Finding, b?: Finding): boolean =>
  a?.reason === b?.reason &&
  (a?.reason === 'Expired' || a?.expiresAt === b?.expiresAt) &&
  waitsToBeUnused(a) === waitsToBeUnused(b);

function tally(counts: Record<string, number>, findings: readonly Finding[]): void {
  for (const { verdict } of findings) counts[verdict] = (counts[verdict] ?? 0) + 1;
}

/** Judges objects under the policies in force and with a draft, on the same facts, and keeps what differs. */
export class Preview {
  examined = 0;
  readonly deletions: DraftDeletions;
  private changed = 0;
  private readonly before: Record<string, number> = {};
  private readonly after: Record<string, number> = {};
  private readonly leaks: Change[] = [];
  private readonly others: Change[] = [];
  private readonly recorded = new RecordedFields('the recorded state');
  /** By policy and stream: the fields that the watcher does not keep yet, as words. */
  private readonly missingFields = new Map<Policy, Map<string, string>>();
  /** The policies that the draft adds or replaces. */
  private readonly edited: readonly Policy[];

  constructor(
    private readonly policies: Merged,
    private readonly watched: Watched,
    private readonly now: number,
    windows: readonly DeletionWindow[] = [],
  ) {
    this.deletions = new DraftDeletions(policies, windows, now);
    const { inForce, merged } = policies;
    this.edited = [...inForce, ...merged].filter((policy) => inForce.includes(policy) !== merged.includes(policy));
    for (const { cluster, kind, paths } of watched.streams) {
      this.recorded.list(cluster, kind);
      this.recorded.add(cluster, kind, paths);
    }
    for (const policy of policies.drafted.filter((each) => this.edited.includes(each))) {
      const gaps = this.recorded.gaps([policy], watched.clusters).filter(({ fields }) => fields.length > 0);
      this.missingFields.set(
        policy,
        new Map(gaps.map(({ cluster, kind, message }) => [streamKey(cluster, kind), message])),
      );
    }
  }

  /** The keys of the streams to examine: first those that the edit covers, and then the rest, where it can only veto. */
  rounds(): string[][] {
    const listed = new Set(this.watched.streams.map(({ cluster, kind }) => streamKey(cluster, kind)));
    const take = (policies: readonly Policy[]): string[] =>
      [...this.watched.clusters]
        .flatMap(([cluster, { catalogue }]) =>
          policies.flatMap((policy) =>
            dependentKinds(policy, cluster, catalogue).map(({ kind }) => streamKey(cluster, kind)),
          ),
        )
        .filter((key) => listed.delete(key));
    return [take(this.edited), take(this.policies.merged)].filter((keys) => keys.length > 0);
  }

  /** If the source throws, none of these facts counts. Each call of the source must reset `isPauseDue`. */
  async examine(facts: readonly Fact[], source: FactSource, isPauseDue: () => boolean): Promise<void> {
    const { inForce, merged } = this.policies;
    const recording: FactSource = {
      answer: async (queries) => {
        const answers = await source.answer(queries);
        for (const answer of answers) if ('facts' in answer) this.note(answer.facts);
        return answers;
      },
    };
    const cache: AnswerCache = new Map();
    const under = (policies: readonly Policy[]): Promise<Judgement[]> =>
      runQueries(all(facts.map((fact) => paced(judge(fact, policies, cache, this.now), isPauseDue))), cache, recording);
    const before = await under(inForce);
    const after = this.edited.length === 0 ? before : await under(merged);
    this.note(facts);
    for (const [i, fact] of facts.entries()) {
      const [had, has] = [this.read(before[i]?.rulings ?? [], inForce), this.read(after[i]?.rulings ?? [], merged)];
      this.compare(fact, had.map(findingOf), has.map(findingOf));
      this.deletions.take(had, has);
    }
    this.examined += facts.length;
  }

  result(complete: boolean): Omit<DraftPreview, 'deletions'> {
    const { examined, before, after, changed } = this;
    const changes = [...this.leaks, ...this.others].slice(0, MOST_PREVIEWED);
    return { complete, examined, before, after, changed, changes, gaps: this.gaps() };
  }

  private note(facts: readonly Fact[]): void {
    for (const { cluster, kind, paths, object } of facts) this.recorded.add(cluster, kind, paths, object);
  }

  /** The rulings as they read now. One that rests on what cannot be seen asks for no deletion. */
  private read(rulings: readonly Ruling[], policies: readonly Policy[]): Ruling[] {
    return rulings.map((ruling) => {
      const finding = this.readFinding(ruling, policies);
      return finding === ruling.finding ? ruling : { finding, basis: ruling.basis };
    });
  }

  private readFinding({ finding, basis }: Ruling, policies: readonly Policy[]): Finding {
    // A deleted owner whose fields were not kept cannot be matched, so it would look as if it had never existed.
    const policy = finding.verdict === 'Stray' && policies.find(({ name }) => name === finding.policy);
    const lack = policy && basis.map((key) => this.missingFields.get(policy)?.get(key)).find(Boolean);
    if (!lack) return whileBlind(finding, basis, this.watched.blindness);
    const message = `${lack}; in force it may be a Stray, since owners that are gone cannot be read again`;
    return { ...finding, verdict: 'Unknown', reason: 'Blind', message, evidence: { ...finding.evidence, blind: lack } };
  }

  private compare(fact: Fact, had: readonly Finding[], has: readonly Finding[]): void {
    tally(this.before, had);
    tally(this.after, has);
    for (const policy of new Set([...had, ...has].map((finding) => finding.policy))) {
      const [before, after] = [had, has].map((findings) => findings.find((finding) => finding.policy === policy));
      if (isAlike(before, after)) continue;
      this.changed++;
      const list = isLeak(after) ? this.leaks : this.others;
      if (list.length < MOST_PREVIEWED) list.push({ object: refOf(fact), policy, before, after });
    }
  }

  private gaps(): LogGap[] {
    const { clusters, streams, blindness } = this.watched;
    const { drafted } = this.policies;
    const needs = new Map(
      [...clusters].map(([cluster, { catalogue }]) => [cluster, needsOf(drafted, cluster, catalogue)]),
    );
    const blind = streams.flatMap(({ cluster, kind }) => {
      const message = blindness.get(streamKey(cluster, kind));
      return message !== undefined && needs.get(cluster)?.has(kind) ? [{ cluster, kind, fields: [], message }] : [];
    });
    return [...this.recorded.gaps(drafted, clusters), ...blind];
  }
}
