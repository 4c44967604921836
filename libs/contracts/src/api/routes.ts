// The HTTP API. The server's routing, validation and role check, the OpenAPI document and the client all read this table.
import { z } from 'zod';
import { finding } from '../findings.js';
import { freed } from '../frees.js';
import { logPage, logQuery } from '../messages/log.js';
import { signedIn, whoami } from './access.js';
import {
  approvalDecision,
  clusterDecision,
  decided,
  knownCluster,
  pauseDecision,
  paused,
  planDecision,
  resumeDecision,
} from './decisions.js';
import { draft, draftCheck, draftPreview, draftReplay, draftReplayRequest, policyTexts } from './drafts.js';
import { EXPORT_TYPES } from './export.js';
import {
  auditFilter,
  chainQuery,
  countQuery,
  exportQuery,
  findingFilter,
  noParameters,
  planFilter,
} from './filters.js';
import { history, historyQuery } from './history.js';
import { kubeAuditEvents, kubeAuditReport } from './kube-audit.js';
import { rebuildRequest, replayRequest, replayed, verifyPage, verifyQuery } from './replay.js';
import { restore, restoreRequest } from './restores.js';
import type { Role } from './roles.js';
import type { RouteDeclaration } from './route.js';
import { searchQuery, searchResults } from './search.js';
import { type Page, auditCounts, auditPage, chainCheck, knockOn, plan, status, statusQuery } from './shapes.js';
import { snoozeDecision } from './snoozes.js';
import { findingCounts, findingGroups, planDetail, planItemQuery, planItems, planSummaries } from './summaries.js';
import { tree, treeQuery } from './tree.js';
import { unstick, unstickRequest } from './unsticks.js';
import { why, whyQuery } from './why.js';

type Details = Omit<RouteDeclaration, 'method' | 'path' | 'role'>;

/** Every role may read. */
const get = <Path extends string, Rest extends Details>(path: Path, rest: Rest) =>
  ({ method: 'GET', path, role: 'viewer', ...rest }) as const;

const post = <Path extends string, Rest extends Details>(path: Path, role: Role, rest: Rest) =>
  ({ method: 'POST', path, role, ...rest }) as const;

const pageOf = <Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> =>
  z.object({ items: z.array(item), next: z.string().optional().describe('The cursor of the following page') });

/** A route's name is its OpenAPI operation id, the name of its controller method, and what a client calls. */
export const ROUTES = {
  getStatus: get('status', { summary: 'Clusters, streams, policies and lag', input: statusQuery, reply: status }),
  listFindings: get('findings', { summary: 'The findings now', input: findingFilter, reply: pageOf(finding) }),
  countFindings: get('findings/counts', {
    summary: 'The findings now, Owned too, by policy, cluster and verdict',
    input: noParameters,
    reply: findingCounts,
  }),
  groupFindings: get('findings/groups', {
    summary: 'The findings now, by deciding owner',
    input: findingFilter,
    reply: findingGroups,
  }),
  listPlans: get('plans', { summary: 'Plans, oldest first', input: planFilter, reply: pageOf(plan) }),
  summarizePlans: get('plans/summaries', {
    summary: 'Plans without their objects, newest first',
    input: planFilter,
    reply: planSummaries,
  }),
  getPlan: get('plans/{id}', { summary: 'A plan, with what it keeps and what data it takes', reply: planDetail }),
  getKnockOn: get('plans/{id}/knock-on', {
    summary: "What policies would delete once a plan's objects are gone",
    reply: knockOn,
  }),
  listPlanItems: get('plans/{id}/items', {
    summary: "A plan's objects, in the order of deletion",
    input: planItemQuery,
    reply: planItems,
  }),
  listClusters: get('clusters', { summary: 'The clusters and their fingerprints', reply: pageOf(knownCluster) }),
  listAudit: get('audit', { summary: 'The audit trail', input: auditFilter, reply: auditPage }),
  countAudit: get('audit/counts', {
    summary: 'Audit records, counted by fields',
    input: countQuery,
    reply: auditCounts,
  }),
  getFreed: get('freed', {
    summary: 'The storage and load balancers that deletions have freed, by cluster and policy',
    reply: freed,
  }),
  exportAudit: get('audit/export', {
    summary: 'The audit trail as a file, oldest first. A failure on the way breaks the connection',
    input: exportQuery,
    files: Object.values(EXPORT_TYPES),
  }),
  verifyAudit: get('audit/verify', {
    summary: "Check the audit trail's hash chain",
    input: chainQuery,
    reply: chainCheck,
  }),
  searchObjects: get('search', {
    summary: 'Recorded objects, live or gone, by any part of a name',
    input: searchQuery,
    reply: searchResults,
  }),
  getWhy: get('why', { summary: 'Why an object was deleted, or was not', input: whyQuery, reply: why }),
  getHistory: get('history', { summary: "An object's events, oldest first", input: historyQuery, reply: history }),
  getTree: get('tree', { summary: 'The ownership graph around an object', input: treeQuery, reply: tree }),
  listEvents: get('events', {
    summary: 'A range of the event log, with the snapshot at its start',
    input: logQuery,
    reply: logPage,
  }),
  verifyLog: get('replay/verify', {
    summary: 'Where the stored state differs from the event log',
    input: verifyQuery,
    reply: verifyPage,
  }),
  replay: post('replay', 'viewer', {
    summary: 'What the log would have had deleted; it changes nothing',
    input: replayRequest,
    reply: replayed,
    bodyOptional: true,
  }),
  listPolicies: get('policies', { summary: 'The policies in force, as YAML', reply: policyTexts }),
  checkDraft: post('policies/check', 'viewer', {
    summary: 'What is wrong with a draft; it changes nothing',
    input: draft,
    reply: draftCheck,
  }),
  previewDraft: post('policies/preview', 'viewer', {
    summary: 'What a draft would delete now, and which findings it would change; it changes nothing',
    input: draft,
    reply: draftPreview,
  }),
  replayDraft: post('policies/replay', 'viewer', {
    summary: 'What the log would have had deleted with a draft; it changes nothing',
    input: draftReplayRequest,
    reply: draftReplay,
  }),
  rebuild: post('rebuild', 'admin', {
    summary: 'Rebuild the stored state from the event log',
    input: rebuildRequest,
    reply: decided,
  }),
  approvePlans: post('plans/approve', 'approver', {
    summary: 'Let plans go ahead, or take a rejection back',
    input: approvalDecision,
    reply: decided,
  }),
  rejectPlans: post('plans/reject', 'approver', {
    summary: "Keep plans' objects, under every policy",
    input: planDecision,
    reply: decided,
  }),
  snoozePlans: post('plans/snooze', 'approver', {
    summary: "Keep plans' objects for a while, or move the end of a snooze",
    input: snoozeDecision,
    reply: decided,
  }),
  pause: post('pause', 'approver', { summary: 'Hold deletions and marks', input: pauseDecision, reply: paused }),
  resume: post('resume', 'approver', { summary: 'End a pause', input: resumeDecision, reply: decided }),
  acceptCluster: post('clusters/accept', 'admin', {
    summary: 'Trust the cluster that now answers under a name',
    input: clusterDecision,
    reply: decided,
  }),
  retireCluster: post('clusters/retire', 'admin', {
    summary: 'Forget a cluster that is gone for good',
    input: clusterDecision,
    reply: decided,
  }),
  requestRestore: post('restores', 'approver', {
    summary: 'Start to re-create what was deleted',
    input: restoreRequest,
    reply: restore,
    status: 202,
  }),
  getRestore: get('restores/{id}', { summary: 'How far a restore has come', reply: restore }),
  requestUnstick: post('unsticks', 'admin', {
    summary: 'Start to remove one finalizer from an object that is being deleted',
    input: unstickRequest,
    reply: unstick,
    status: 202,
  }),
  getUnstick: get('unsticks/{id}', { summary: 'What came of a request to remove a finalizer', reply: unstick }),
  reportKubeAudit: post('kube-audit/{id}', 'reporter', {
    summary: 'Take in audit events of the API server of the cluster named `id`, to learn who deleted what',
    input: kubeAuditEvents,
    reply: kubeAuditReport,
  }),
  whoami: get('whoami', { summary: "The caller's name in the audit trail, and its role", reply: whoami }),
  signIn: post('sign-in', 'viewer', {
    summary: 'Check a token. One from a logged sign-in link is exchanged for a new one',
    input: z.object({}),
    reply: signedIn,
    bodyOptional: true,
  }),
  getOpenApi: get('openapi.json', { summary: 'This document', reply: z.looseObject({ openapi: z.string() }) }),
} satisfies Record<string, RouteDeclaration>;

type Routes = typeof ROUTES;
export type RouteName = keyof Routes;

export interface WithId {
  readonly id: string;
}

// `as Name` makes TypeScript resolve each entry, so that code which is generic in the name can use the fields.
type Inputs = {
  [Name in RouteName as Name]: (Routes[Name] extends { input: infer Schema } ? z.output<Schema> : object) &
    (Routes[Name]['path'] extends `${string}{id}${string}` ? WithId : unknown);
};
type Replies = { [Name in RouteName as Name]: Routes[Name] extends { reply: infer Schema } ? z.output<Schema> : never };

/** What a route takes: its query or body, and the `id` in its path. */
export type Input<Name extends RouteName> = Inputs[Name];
export type Reply<Name extends RouteName> = Replies[Name];

/** The names of the routes that fit a shape, as in `RoutesWith<{ method: 'GET' }>`. */
export type RoutesWith<Shape> = { [Name in RouteName]: Routes[Name] extends Shape ? Name : never }[RouteName];

/** The routes that answer with JSON, or with one kind of it, as in `Answering<Decided>`. */
export type Answering<Shape = unknown> = RoutesWith<{ reply: { _output: Shape } }>;

/** The routes that can be called with no input. */
export type NeedingNoInput = {
  [Name in RouteName]: Record<never, never> extends Input<Name> ? Name : never;
}[RouteName];
