import type { ApprovalReason, Finding } from '#contracts';
import type { Judgement } from './judge.js';

/** What a plan allows. */
export interface Warrant {
  readonly policy: string;
  readonly loss: string;
  readonly waived: readonly ApprovalReason[];
}

export type Proof =
  | { readonly outcome: 'Proven'; readonly finding: Finding; readonly contents: readonly string[] }
  /** Something could not be read. It may be readable soon. */
  | { readonly outcome: 'Unproven'; readonly message: string }
  /** The cluster says no. Without a finding, the policy no longer applies. */
  | { readonly outcome: 'Refuted'; readonly message: string; readonly finding?: Finding };

/** Whether a judgement on live reads bears out the plan: the same loss, and no need that a person has not waived. */
export function prove({ rulings }: Judgement, warrant: Warrant): Proof {
  const ruling = rulings.find(({ finding }) => finding.policy === warrant.policy);
  if (!ruling) return { outcome: 'Refuted', message: 'the policy no longer applies to it' };
  const { finding, proposal } = ruling;
  if (finding.reason === 'Blind') return { outcome: 'Unproven', message: finding.message };
  if (!proposal) return { outcome: 'Refuted', message: finding.message, finding };
  if (proposal.loss !== warrant.loss)
    return { outcome: 'Refuted', message: `the plan was made for another loss: now ${finding.message}`, finding };
  const unwaived = proposal.needs.filter((need) => !warrant.waived.includes(need));
  if (unwaived.length > 0)
    return { outcome: 'Refuted', message: `it now needs approval for ${unwaived.join(', ')}`, finding };
  return { outcome: 'Proven', finding, contents: proposal.contents };
}

export const isDoubted = ({ rulings }: Judgement): boolean => rulings.some(({ proposal }) => proposal?.doubted);

/** A link that cannot be read live must not hide a release that is on record, which outranks any loss. */
export function withRecordedReleases(live: Judgement, recorded: Judgement): Judgement {
  const releases = recorded.rulings.filter(({ finding }) => finding.reason === 'Released');
  const rulings = live.rulings.map(
    (ruling) => releases.find(({ finding }) => finding.policy === ruling.finding.policy) ?? ruling,
  );
  return { ...live, rulings };
}
