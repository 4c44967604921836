export { type SignedIn, type Whoami, signedIn, whoami } from './api/access.js';
export { type ApiRequest, type RouteAddresses, apiClient, requestFor } from './api/client.js';
export {
  type ApprovalDecision,
  type ClusterDecision,
  type Decided,
  type KnownCluster,
  MOST_PLANS_A_DECISION,
  type PauseDecision,
  type Paused,
  type PlanDecision,
  type ResumeDecision,
  approvalDecision,
  clusterDecision,
  decided,
  knownCluster,
  pauseDecision,
  paused,
  planDecision,
  resumeDecision,
  timeAhead,
} from './api/decisions.js';
export {
  type Draft,
  type DraftCheck,
  type DraftPreview,
  type DraftReplay,
  type DraftReplayRequest,
  MOST_PREVIEWED,
  PREVIEW_OUTCOMES,
  type PolicyTexts,
  type PreviewedDeletion,
  type PreviewedDeletions,
  type ReplayTotals,
  draft,
  draftCheck,
  draftPreview,
  draftReplay,
  draftReplayRequest,
  policyTexts,
} from './api/drafts.js';
export { EXPORT_TYPES, PRUNED_HEADER } from './api/export.js';
export {
  type AuditFilter,
  type CountQuery,
  type ExportQuery,
  type FindingFilter,
  LARGEST_PAGE,
  NO_OWNER,
  type PlanFilter,
  auditFilter,
  chainQuery,
  countFields,
  countQuery,
  exportQuery,
  findingFilter,
  moment,
  noParameters,
  objectFilters,
  pageParameters,
  planFilter,
  text,
  valid,
} from './api/filters.js';
export {
  type FieldChange,
  type History,
  type HistoryEvent,
  type HistoryRequest,
  fieldChange,
  history,
  historyEvent,
  historyQuery,
} from './api/history.js';
export {
  type AuthorDoubt,
  type Authorship,
  type KubeAuditReport,
  LARGEST_KUBE_AUDIT_BYTES,
  type Requester,
} from './api/kube-audit.js';
export type { LatestDecision } from './api/latest-decision.js';
export { LIMITED_ROUTES, REQUEST_LIMITS, type RequestLimit, retryDelayMs } from './api/limits.js';
export { type BlindSpell, type ObjectQuery, blindSpell, objectQuery } from './api/past.js';
export { PAUSE_ID, type Pause, type PauseScope, pause, pauseInWords, pauseRef, scopeInWords } from './api/pauses.js';
export { type Rejection, rejection, rejectionInWords } from './api/rejections.js';
export {
  type Difference,
  type LogGap,
  type Really,
  type RebuildRequest,
  type ReplayRequest,
  type Replayed,
  type ReplayedDeletion,
  type ReplayedPlan,
  type SparedObject,
  type VerifyPage,
  type VerifyQuery,
  difference,
  logGap,
  rebuildRequest,
  replayRequest,
  replayed,
  replayedDeletion,
  replayedWait,
  sparedObject,
  verifyPage,
  verifyQuery,
} from './api/replay.js';
export type {
  BackedUpOwner,
  LastRestore,
  OwnerBackupStatus,
  PlanRestores,
  RestoreState,
  RestoredObject,
} from './api/restored.js';
export { type Restorable, type Restore, type RestoreRequest, restore, restoreRequest } from './api/restores.js';
export { ALL_ROLES, GLEANER_ACTOR, ROLES, type Role, roleAllows } from './api/roles.js';
export { API_PREFIX, type RouteDeclaration } from './api/route.js';
export {
  type Answering,
  type Input,
  ROUTES,
  type Reply,
  type RouteName,
  type RoutesWith,
  type WithId,
} from './api/routes.js';
export {
  GLOB_FORMS,
  type Grant,
  type Limit,
  type Scope,
  grantsOf,
  holdsEverywhere,
  limitInWords,
  limitsInWords,
  outsideInWords,
  scopeCaveat,
  scopeOfRole,
} from './api/scopes.js';
export { type FoundObject, SEARCH_PAGE, type SearchQuery, type SearchResults, searchQuery } from './api/search.js';
export {
  AUDIT_ACTIONS,
  AUDIT_OUTCOMES,
  type AuditCount,
  type AuditCounts,
  type AuditEntry,
  type AuditPage,
  type AuditRecord,
  COUNT_FIELDS,
  type ChainCheck,
  type ClusterTotals,
  type CountField,
  type Failure,
  ITEM_STATES,
  type ItemState,
  type KnockOn,
  MOST_BLIND_STREAMS_LISTED,
  PLAN_STATES,
  type Page,
  type Plan,
  type PlanContent,
  type PlanState,
  type PlannedObject,
  type Status,
  type StatusQuery,
  auditCount,
  auditCounts,
  auditEntry,
  auditPage,
  auditRecord,
  chainCheck,
  knockOn,
  plan,
  planContent,
  plannedObject,
  status,
} from './api/shapes.js';
export {
  type NewSession,
  type Session,
  type SignInAnswer,
  type SignInAttempt,
  type SignInMethods,
  type SignInStart,
  isSessionToken,
  sessionToken,
} from './api/sign-in.js';
export { type SnoozeDecision, snoozeLength } from './api/snoozes.js';
export {
  type FindingCounts,
  type FindingGroup,
  type FindingGroups,
  type PlanDetail,
  type PlanItem,
  type PlanItemQuery,
  type PlanItems,
  type PlanSummaries,
  type PlanSummary,
  SAMPLE,
  findingCounts,
  findingGroup,
  findingGroups,
  planDetail,
  planItem,
  planItemQuery,
  planItems,
  planSummaries,
  planSummary,
} from './api/summaries.js';
export {
  FORECAST_LIMITS,
  TREE_LIMITS,
  type Tree,
  type TreeEdge,
  type TreeFate,
  type TreeForecast,
  type TreeLimit,
  type TreeNode,
  type TreeOmission,
  type TreeQuery,
  tree,
  treeEdge,
  treeFate,
  treeForecast,
  treeNode,
  treeOmission,
  treeQuery,
} from './api/tree.js';
export { UNSTICK_ID, type Unstick, type UnstickRequest, type UnstickState, unstickRequest } from './api/unsticks.js';
export type { Waits } from './api/waits.js';
export {
  type Approval,
  type Attribution,
  FATES,
  type Fate,
  type Lifecycle,
  OBSTACLES,
  type Obstacle,
  type PlanStatus,
  type Rule,
  SILENCES,
  type Silence,
  type Why,
  approval,
  attribution,
  lifecycle,
  obstacle,
  planStatus,
  rule,
  silence,
  why,
  whyQuery,
} from './api/why.js';
export { EXIT, type ExitStatus, ScopeError, UsageError, UserError, codeOf, messageOf } from './errors.js';
export {
  type Cause,
  type Caveat,
  type Doubt,
  type Evidence,
  type LifetimeEvidence,
  type OwnerCause,
  type VetoEvidence,
  evidence,
} from './evidence.js';
export {
  APPROVAL_REASONS,
  type ApprovalReason,
  type Finding,
  REASONS,
  type Reason,
  VERDICTS,
  VERDICT_OF,
  type Verdict,
  finding,
} from './findings.js';
export type { Freed, Frees } from './frees.js';
export {
  type DeletedBy,
  EXPORT_FORMAT,
  type LogPage,
  type LogQuery,
  type LogRange,
  type LoggedEvent,
  type ObjectEvent,
  isObjectEvent,
  logPage,
  logQuery,
  logRange,
  loggedEvent,
} from './messages/log.js';
export {
  type ClusterMessage,
  type CommandMessage,
  type ControlMessage,
  type EventMessage,
  MESSAGES,
  MESSAGE_VERSION,
  type Message,
  type MessageOf,
  type OwnerBackup,
  type PolicyEntry,
  type PolicyMessage,
  type PolicyObject,
  type StreamMessage,
  TOPICS,
  type Topic,
  type Typed,
  type UrgentMessage,
  WHOLE_LIST_MS,
  type WindowMessage,
  isPolicyMessage,
  isStreamMessage,
  isWindowMessage,
  keyOf,
  message,
  policyEntry,
  streamKey,
} from './messages/messages.js';
export {
  type ClusterNotificationType,
  type ExpiringObject,
  NOTIFICATION_VERSION,
  type Notification,
  type NotificationSummary,
  type NotificationType,
  type NotifiedCluster,
  type NotifiedExpiries,
  type NotifiedPlan,
  type NotifiedPutBack,
  type PendingNotification,
  type PlanNotificationType,
  type RecentNotifications,
} from './messages/notifications.js';
export {
  POLICY_OBJECT_LIMITS,
  type PolicyCondition,
  type PolicyStatus,
  WINDOW_OBJECT_LIMITS,
  type WindowStatus,
  policyStatus,
  windowStatus,
} from './messages/policy-objects.js';
export {
  type Catalogue,
  type KindInfo,
  type KubeObject,
  type Labelling,
  type OwnerReference,
  type Snapshot,
  catalogue,
  identifier,
  kindInfo,
  labelling,
  snapshot,
  timestamp,
} from './objects.js';
export { type ObjectRef, type OwnerRef, objectRef, ownerRef } from './refs.js';
export { type Blocker, STUCK_AFTER_MS, type StuckObject } from './stuck.js';
export { counted } from './text/counted.js';
export { decisionInWords, whoDecided } from './text/decision.js';
export { DURATION, formatDuration, parseDuration } from './text/duration.js';
export { type TimeRange, rangeOf, spanOf, timeOf } from './text/moments.js';
export { jsonText, printable } from './text/printable.js';
export { unlinkedPruned, unlinkedPrunedInReplay } from './text/pruned.js';
export { formatBytes, parseBytes } from './text/quantity.js';
export { saying, toSecond } from './text/saying.js';
export { commandLine } from './text/shell.js';
export { LAST_YEAR, LATEST_TIME, iso, parseTime } from './text/time.js';
export { timingWords } from './text/timing.js';
export { canonicalJson, digestOf, sha256 } from './values/digest.js';
export { groupBy } from './values/group-by.js';
export { once } from './values/once.js';
export { UNREAD_WINDOWS, type WindowEntry, type WindowState } from './windows.js';
