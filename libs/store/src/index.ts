export { appendAudit } from './audit/append.js';
export { readTrailStart } from './audit/bounds.js';
export { countAudit } from './audit/count.js';
export { readFreed } from './audit/freed.js';
export { listAudit } from './audit/list.js';
export { pruneAudit } from './audit/prune.js';
export { verifyAudit } from './audit/verify.js';
export { addBlindPeriods } from './clusters/blind-periods.js';
export {
  meetClusters,
  offerFingerprint,
  readCatalogue,
  readCatalogues,
  readClusters,
  swapScope,
  writeCatalogue,
} from './clusters/clusters.js';
export { acceptCluster, listClusters, retireCluster } from './clusters/decide.js';
export { keepingNumbers, numberClusters } from './clusters/numbers.js';
export { requestsFor, takeRelists } from './clusters/relists.js';
export { type StreamName, doubtStreams, readKnownKinds } from './clusters/streams.js';
export { readLastListings } from './clusters/watched.js';
export { type Relist, forgetOldWatchers, readLiveWatchers, writeHeartbeats } from './clusters/watchers.js';
export { foldCounts } from './counts/fold.js';
export { notePlanNamespaces } from './counts/plan-namespaces.js';
export { awaitDatabase } from './db/await-database.js';
export { Database, type Sql } from './db/database.js';
export { DatabaseModule } from './db/database.module.js';
export { ElectedJob } from './db/election.js';
export { openEmbedded, openInMemory } from './db/embedded/open.js';
export { keepUp, vacuum, vacuumPace } from './db/embedded/upkeep.js';
export { type Room, readHistorySize, readRoom } from './db/embedded/volume.js';
export { ClusterRow } from './db/entities.js';
export type { VolumeUse } from './db/health.js';
export { claimClusters, lockBudgets, lockJudging } from './db/locks.js';
export { ROWS_A_SHORT_READ } from './db/pieces.js';
export { placeOfDatabase } from './db/server-address.js';
export { DatabaseAway, type DatabaseSettings, openServer } from './db/server.js';
export type { Lane } from './db/turns.js';
export { storable } from './db/values.js';
export {
  BACKUP_BYTES_A_BATCH,
  type Backup,
  expireBackups,
  readBackupsOf,
  readBackupsUnder,
  readOldestBackup,
  resealBackups,
  writeBackups,
} from './deletions/backups.js';
export { type PendingItem, type RecordedCluster, readCommanded, readRecordedCluster } from './deletions/commanded.js';
export {
  type Deletion,
  type Intent,
  type IntentSnapshot,
  type Taken,
  closeIntents,
  dropSender,
  openIntents,
  placeOf,
  readAbandoned,
  readClustersWithIntents,
  readIntents,
  readReturning,
  reopenRefused,
} from './deletions/intents.js';
export { type JournalPosition, readJournalPosition, writeJournalPosition } from './deletions/journal-position.js';
export {
  type Progress,
  type Unfinished,
  dropOtherBackups,
  endRechecks,
  lockOwnIntents,
  readPoliciesOfPlan,
  readUnfinished,
  recordTaken,
  writeTakes,
} from './deletions/taken.js';
export { countFindings } from './findings/count.js';
export { groupFindings } from './findings/group.js';
export { listFindings } from './findings/list.js';
export { readMarkNeeds, takeOutgoingMarks, writeMarkNeeds, writeMarkResults } from './findings/marks.js';
export { writeRefusals } from './findings/refusals.js';
export {
  type FindingName,
  type FindingWrite,
  type Recorded,
  addFindings,
  dropRefusals,
  endFindings,
  writeFindings,
} from './findings/write.js';
export { previewDraft } from './forensics/drafts/preview.js';
export { readHistory } from './forensics/history.js';
export { readKnockOn } from './forensics/tree/knock-on.js';
export { readTree } from './forensics/tree/read-tree.js';
export { readObjectRecord } from './forensics/why/object-record.js';
export { reportKubeAudit } from './kube-audit/report.js';
export { pruneKubeRequests } from './kube-audit/upkeep.js';
export { type LogEvent, appendEvents, readVersions } from './log/events.js';
export { type Known, type Named, type StoredStream, lockBatch, readKnown, writePositions } from './log/intake.js';
export { type Offset, type Partition, setAside } from './log/offsets.js';
export { pruneLog } from './log/prune.js';
export { logPages, readLog } from './log/read-log.js';
export { rebuild } from './log/rebuild.js';
export { verifyLog } from './log/verify.js';
export { MIGRATIONS } from './migrations/migrations.js';
export { DatabaseInUse, moveDatabase, refuseUsed } from './moving/move.js';
export {
  BLIND_PATIENCE_MS,
  type BlindnessChange,
  notificationOfBlindness,
  readBlindnessChanges,
  writeBlindnessChanges,
} from './notifications/blind-clusters.js';
export {
  type ExpiryWarning,
  addExpiryWarnings,
  dropWarnings,
  pruneExpiryWarnings,
  readClustersToWarn,
  readDueWarnings,
  rescheduleWarnings,
} from './notifications/expiries.js';
export { readNotifiedPlan } from './notifications/notified-plan.js';
export { readNotifiedPutBack } from './notifications/notified-put-back.js';
export {
  type ClaimedNotification,
  KEEP_NOTIFICATIONS_MS,
  type NewNotification,
  addNotifications,
  claimNotification,
  holdReceiver,
  isChannelOpen,
  lockChannel,
  openChannel,
  pruneNotifications,
  readDueReceivers,
  readQueuedKeys,
  readRecentNotifications,
  readTrustedFingerprint,
  settleNotification,
} from './notifications/outbox.js';
export { FAILING_AFTER_MS, PLAN_SETTLES_MS, readPendingPlanNotifications } from './notifications/pending-plans.js';
export { type PlanPlace, readNamespaceLabels, readPlanPlaces } from './notifications/places.js';
export { type ChangedUses, writeLastUses } from './objects/last-uses.js';
export { type ListPage, addListPages, dropListPages, readMissing } from './objects/list-pages.js';
export { locate } from './objects/locate.js';
export { type StoredFact, readChildren, readFacts, readFactsById } from './objects/read.js';
export { RecordedSource } from './objects/recorded-source.js';
export {
  type CreatingEvent,
  type ObjectDeletion,
  type ObjectWrite,
  appendAndCreate,
  markObjectsDeleted,
  writeObjects,
} from './objects/write.js';
export {
  addPause,
  expirePauses,
  listPauses,
  pause,
  postponePauses,
  readNextPauseEnd,
  readPauses,
  resume,
} from './pauses/pauses.js';
export { type StoredOpenPlan, noteChecked, postponePlans, readOpenPlans } from './plans/advance.js';
export { noteGrowth, readApprovedTakes } from './plans/approvals.js';
export { noteWeighed, readCovered } from './plans/covered.js';
export { approvePlans, rejectPlans } from './plans/decide.js';
export { lockClustersOfPlans } from './plans/deciding.js';
export {
  type Inspection,
  dropInspections,
  noteInspected,
  readUninspected,
  takeOutgoingInspections,
  writeInspections,
} from './plans/inspections.js';
export { listPlanItems } from './plans/list-items.js';
export { listPlans } from './plans/list.js';
export { type Outgoing, backOff, takeOutgoing } from './plans/outbox.js';
export { readPlanDetail } from './plans/read.js';
export { type ItemResult, type RunningPlan, noteProgress, readRunningPlans, writeItemResults } from './plans/run.js';
export { snoozePlans } from './plans/snooze.js';
export { readBudgetUse, uncheckElsewhere } from './plans/spending.js';
export { summarizePlans } from './plans/summarize.js';
export { type ItemWrite, type StoredJoinablePlan, readJoinable, writeItems } from './plans/write-items.js';
export { type NewPlan, writeSteps } from './plans/write-state.js';
export { readPolicies, resetPolicies, writePolicies } from './policies/policies.js';
export {
  type PolicyOffer,
  type PolicyReading,
  lockPolicySources,
  readPolicyCluster,
  writeAdmissions,
  writePolicyOffer,
  writePolicyReading,
} from './policies/sources.js';
export { readAdmissions, readPolicyCounts } from './policies/status.js';
export { holdPruning, readOldestUnpassed, readPosition } from './pruning/position.js';
export { pruneUnlinked } from './pruning/unlinked.js';
export { type Pending, readPending } from './queue/pending.js';
export { queueKinds, queueObjects, queueReaders, queueUids, readQueueLengths, touchKeys } from './queue/queue.js';
export { type Reader, writeReaders } from './queue/readers.js';
export { type TurnSetting, readSetting } from './queue/setting.js';
export { type Queued, type QueuedBatch, takeQueued } from './queue/take-queued.js';
export { withRecording } from './replay/record.js';
export { openTemporary } from './replay/temporary-database.js';
export { readPlanRestores } from './restores/of-plan.js';
export {
  type StoredOwnerBackup,
  expireOwnerBackups,
  leaveOwnerBackups,
  readOwnerBackups,
  readOwnerBackupsUnder,
  resealOwnerBackups,
  settleOwnerBackups,
  writeOwnerBackups,
} from './restores/owner-backups.js';
export { readRestore, requestPutBack, requestRestore } from './restores/request.js';
export {
  type ActiveRestore,
  type PendingRestore,
  type RestoreResult,
  readPendingRestores,
  takeOutgoingRestores,
  writeRestoreResults,
} from './restores/run.js';
export { requirePauseInside, requireResumeInside } from './scopes/pauses.js';
export { countOutside, requirePlansInside, requireRestoreInside } from './scopes/plans.js';
export { scopedDatabase } from './scopes/scoped-database.js';
export { extendSearchIndex, noteRemovedObjects, pruneSearchIndex } from './search/indexing.js';
export { searchObjects } from './search/search.js';
export { type StoredSession, addSession, endSession, readSession } from './sessions/sessions.js';
export { readStatus } from './status/read.js';
export { type Vitals, readVitals } from './status/vitals.js';
export { readUnstick, requestUnstick } from './unsticks/request.js';
export {
  type OpenUnstick,
  type UnstickOutcome,
  intendUnstick,
  readOpenUnstick,
  settleUnstick,
  takeOutgoingUnsticks,
} from './unsticks/run.js';
export { pauseRestored } from './watermark/restored.js';
export { Watermark } from './watermark/watermark.js';
export {
  type WindowReading,
  type WindowSources,
  lockWindowSources,
  readWindowCluster,
  readWindowReading,
  writeSettlement,
} from './windows/sources.js';
export { readWindowStates } from './windows/states.js';
export { readWindows } from './windows/windows.js';
