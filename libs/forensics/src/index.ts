export type { PlanRecord, StandingPlan } from './drafts/deletions.js';
export { type Merged, mergeDraft } from './drafts/merge.js';
export { Preview, type Watched } from './drafts/preview.js';
export { abridged, ownTotals, withOwnEffect } from './drafts/replay.js';
export { AUDIT_COLUMNS } from './export/audit-columns.js';
export { csvText, ndjsonText } from './export/formats.js';
export { diffVersions } from './history/diff.js';
export {
  type EventData,
  type LoggedEvent,
  MOST_CHANGES_AN_EVENT,
  historyEventOf,
  periodOverlaps,
  periodsAsOf,
} from './history/events.js';
export { type SeenDeletion, deleterOf } from './kube-audit/deleter.js';
export { cutDown, faultIn } from './kube-audit/event.js';
export { relabelersOf } from './kube-audit/relabeler.js';
export { type KubeRequest, requestOf } from './kube-audit/request.js';
export { FAR_MS, NEAR_MS, type Sighting, type Span, beginningOf, mayExplain } from './kube-audit/timing.js';
export { authorLines } from './kube-audit/words.js';
export { type Pace, UNPACED } from './pace.js';
export { applyEvent } from './replay/apply-event.js';
export { Decisions } from './replay/decisions.js';
export type { Fleet } from './replay/recorded-fields.js';
export { Recording } from './replay/recording.js';
export { ReplayState } from './replay/replay-state.js';
export type { ReplayOptions } from './replay/rerun.js';
export type { Agenda, JudgementStore, KeptJudgement, KeptRuling, Subject, Workspace } from './replay/workspace.js';
export { caseTable, foldCase } from './search/letter-case.js';
export {
  type Part,
  type Pattern,
  type Vocabulary,
  narrowed,
  needsVocabulary,
  patternsOf,
  wholeNames,
} from './search/patterns.js';
export { OBJECTS_A_BLOCK, SLOTS, Signatures, candidateBlocks, probeOf } from './search/signatures.js';
export { edgesUnder, streamsUnderTree } from './tree/blindness.js';
export { forecastDeletion, forecastKnockOn } from './tree/forecast.js';
export {
  type Allowance,
  type GraphSource,
  type Neighbours,
  type Tie,
  type Vertex,
  inTurns,
  treeNodeId,
} from './tree/graph.js';
export type { ForecastRecord } from './tree/record.js';
export { type Walked, walkTree } from './tree/walk.js';
export { Coverage, type Pruned, absenceOf } from './why/coverage.js';
export { explain } from './why/explain.js';
export { attributionOf, containerIn, isKnown, lifecycleOf } from './why/fate.js';
export { type Attempt, type Life, bornAt } from './why/life.js';
export { type Decision, type ObjectRecord, rejectedPlanOf, snoozedPlanOf } from './why/object-record.js';
export { type PlanFacts, type PlanFailure, planStatusAt } from './why/plan-status.js';
export { restoreCommand } from './why/restoring.js';
export { type WrittenPolicy, silenceOf } from './why/silences.js';
export { usesOf } from './why/uses.js';
export { type DatedFinding, findingsOn } from './why/verdicts.js';
export { causeOf, isControlPlane } from './why/who.js';
export { REASON_WORDS, blindPeriodText, deleterText } from './why/words.js';
