export { SOUGHT_KINDS, cascadeOf, contentQueries, isContainer, propagationOf } from './cascades/contents.js';
export {
  type TakenAlong,
  isBackedUp,
  namesOf,
  takenAlong,
  takenBeyond,
  takenKey,
  unrecorded,
} from './cascades/taken-along.js';
export { parseLifetime } from './expiry/lifetime.js';
export { type AnswerCache, FactReader, type Querying, all, fetchAnswers, runQueries } from './facts/fact-reader.js';
export type { FactStore } from './facts/fact-store.js';
export {
  type DeadFact,
  type Deletion,
  type Fact,
  type Version,
  createdAt,
  describe,
  isDead,
  isLive,
  isTerminating,
  ownerKey,
  refOf,
} from './facts/fact.js';
export { answerFleet } from './facts/fleet.js';
export { HELM_PATH, isHelmRecord } from './facts/helm-record.js';
export {
  FLEET,
  clusterKey,
  clusterOfKey,
  isWideKey,
  keysLeadingTo,
  keysOfKind,
  keysTouchedBy,
  kindKey,
  kindKeys,
  ownKeyOf,
  watchedKey,
} from './facts/keys.js';
export {
  CLAIM,
  CRD,
  DATA_KINDS,
  EVENTS,
  NAMESPACE,
  POD,
  REGENERATED,
  SECRET,
  VOLUME,
  apiVersionOf,
  bareKind,
  crdNameOf,
  groupOf,
  isDataKind,
  isNamespaceKind,
  isRequiredContent,
  kindNamed,
  mayBeCustom,
  mergeCatalogue,
  qualifiedKind,
  resolveKind,
  spells,
} from './facts/kinds.js';
export { type Change, type Observation, markDeleted, observe } from './facts/lifecycle.js';
export { ListDigest } from './facts/list-digest.js';
export { MANAGERS_PATH, managersIn } from './facts/managers.js';
export { MemorySource, unknownCluster, unlisted } from './facts/memory-source.js';
export { withNamespaceLabels } from './facts/namespace-labels.js';
export {
  type Answer,
  type Answers,
  type Blind,
  type ChildrenQuery,
  type FactSource,
  type HistoryQuery,
  type LastUseQuery,
  type ObjectsQuery,
  type Query,
  answerByType,
  idOf,
  isBlind,
  matches,
} from './facts/queries.js';
export { NO_READS, type Reads, covers, mergeReads, metadataSuffices, toPointer, toSegments } from './facts/reads.js';
export { type LabelSelector, matchesAny, matchesGlob, selects, valueAt } from './facts/selectors.js';
export {
  LAST_APPLIED,
  WITHHELD,
  digestAnnotation,
  isDigest,
  labellingOf,
  takeSnapshot,
  uidOf,
  withoutSecretDigests,
} from './facts/snapshot.js';
export {
  type BlindPeriod,
  LONGEST_QUIET_MS,
  type Stream,
  blindPeriodEndedBy,
  follow,
  verified,
} from './facts/streams.js';
export { type ListedData, listingIn, periodsOf } from './facts/watched.js';
export { type FreesByObject, freesOf, sumFrees, withFrees } from './frees/frees.js';
export { type WiderNeed, freesReads, withFreesNeeds, withFreesReads } from './frees/reads.js';
export { amountWords, briefFrees, freesWords } from './frees/words.js';
export { HELM_RELEASE } from './inventory/releases.js';
export { dependentOf, isDependentKind, passesFilters, policyReads, unread } from './judging/dependent.js';
export { type Judgement, type Ruling, judge, judgeAll } from './judging/judge.js';
export {
  BINDING_READS,
  MOUNT_READS,
  type Need,
  backedUpKinds,
  countsReferences,
  dependentKinds,
  everyRead,
  kindsNamedBy,
  needsOf,
  timedKinds,
  urgentKinds,
} from './judging/needs.js';
export { groupOfOwnerless, isOwnerless } from './judging/ownerless.js';
export {
  type Condition,
  type Dependents,
  EVERY_NAMESPACE,
  type Expiry,
  type Expression,
  type Inventory,
  type InventoryEntry,
  type Link,
  type Named,
  type Policy,
  type Scope,
  type Sieve,
  type Value,
} from './judging/policy.js';
export {
  type PlanTerms,
  type Proof,
  isDoubted,
  ownedAfterAll,
  ownersCameLater,
  prove,
  withRecordedReleases,
} from './judging/proof.js';
export { type Proposal, collectableAt, inOrder, rankOf, withUnrecorded } from './judging/proposals.js';
export { type Refusal, afterRefusal, lapsesAt } from './judging/refusals.js';
export { whileBlind } from './judging/while-blind.js';
export { isPicking, isUsualName, looksLike, ownerAddressesOf } from './links/owner-address.js';
export { KEEP, KEEP_UNTIL, UNTIL_OWNED, WITH_CONTAINER } from './marks/keep-marks.js';
export { OWNERS_MARK, REFERENCES_MARK, RESTORED_FROM, RESTORED_IN } from './marks/mark-keys.js';
export { type Marking, patchFor } from './marks/marks.js';
export { NEW_PLAN, type OpenPlan, type PlanStep, advancePlans } from './plans/advance.js';
export {
  type CountedBudget,
  type Spending,
  budgetPeriodStart,
  countOwners,
  deletionsByCluster,
  enoughCovered,
} from './plans/budget.js';
export {
  KEEPS_RETURNING,
  type PlanTotals,
  graceEndsAt,
  itemTotals,
  keepsReturning,
  planTotals,
} from './plans/items.js';
export { type JoinablePlan, acceptsObjects, planKey, staysInPlan, staysWhileBlind } from './plans/joining.js';
export {
  type FirstState,
  PLAN_TRANSITIONS,
  type PlanEvent,
  afterUndoneRejection,
  firstState,
  isUnstarted,
  nextState,
} from './plans/lifecycle.js';
export { tiesOf } from './retention/ties.js';
export { coversCluster, isInScope, namespaceOf, reachesCluster } from './scopes/scope.js';
export { scopedSource } from './scopes/scoped-source.js';
export { CAUSE_WITHHELD, KEPT_FROM_OUTSIDE, findingWithin, mayNameContainer, withheldFrom } from './scopes/withheld.js';
export { type Listed, type Survey, blockedOwnersOf, stuckIn } from './stuck/blockers.js';
export { CLAIM_FINALIZER, holdsClaim, leftBehindBy, managerOf, refusalToUnstick } from './stuck/finalizers.js';
export { NAMES_IN_POD_SPEC } from './use/pods.js';
export { knowsUseOf } from './use/referrers.js';
export { changedUses, prunedTargetOf, referencesOf, soleObjectOf } from './use/targets.js';
export { protectionOf } from './vetoes/protection.js';
export { useOf } from './vetoes/use.js';
export { type ComingExpiry, comingExpiries, warningDueAt, warningStep } from './warnings/expiry-warning.js';
export {
  type DeletionWindow,
  type Hold,
  type Outlook,
  type Period,
  type TimeSpan,
  type WindowScope,
  holdAt,
  isOpen,
  mayDeleteAt,
  nextChangeOf,
  outlookOf,
} from './windows/windows.js';
export { holdInWords } from './windows/words.js';
export { approvalClause, approvalWords } from './words/approval.js';
export { blindMessage, lossSummary, vetoText } from './words/finding.js';
export { lifetimeWords } from './words/lifetime.js';
export { LARGEST_OWNER_BYTES, ownerBackupWarnings, staleBackupWarning } from './words/owner-backups.js';
export { waitWords } from './words/waits.js';
