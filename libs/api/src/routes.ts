import { z } from 'zod';
import * as shapes from '#contracts';

export interface Route {
  readonly method: 'get' | 'post';
  /** After the prefix. */
  readonly path: string;
  readonly summary: string;
  /** The least role that may call it. */
  readonly role: shapes.Role;
  /** The query of a GET, or the body of a POST. */
  readonly input?: z.ZodObject;
  readonly reply: z.ZodType;
  readonly status?: number;
  /** The media types of a reply that is a file, not JSON. */
  readonly files?: readonly string[];
}

const pageOf = (item: z.ZodType): z.ZodType =>
  z.object({ items: z.array(item), next: z.string().optional().describe('The cursor of the following page') });

const get = (path: string, summary: string, reply: z.ZodType, input?: z.ZodObject): Route => ({
  method: 'get',
  role: 'viewer',
  path,
  summary,
  reply,
  input,
});
const post = (
  role: shapes.Role,
  path: string,
  summary: string,
  input: z.ZodObject,
  reply: z.ZodType = shapes.decided,
): Route => ({
  method: 'post',
  role,
  path,
  summary,
  reply,
  input,
});

/** By operation id. A test holds this against the routes that the controllers serve. */
export const ROUTES: Readonly<Record<string, Route>> = {
  getStatus: get('status', 'Clusters, streams, policies and lag', shapes.status),
  listFindings: get('findings', 'The findings now', pageOf(shapes.finding), shapes.findingFilter),
  countFindings: get(
    'findings/counts',
    'The findings now, Owned too, by policy, cluster and verdict',
    shapes.findingCounts,
  ),
  groupFindings: get(
    'findings/groups',
    'The findings now, by deciding owner',
    shapes.findingGroups,
    shapes.findingFilter,
  ),
  listPlans: get('plans', 'Plans, oldest first', pageOf(shapes.plan), shapes.planFilter),
  summarizePlans: get(
    'plans/summaries',
    'Plans without their objects, newest first',
    shapes.planSummaries,
    shapes.planFilter,
  ),
  getPlan: get('plans/{id}', 'A plan, with what it keeps and what data it takes', shapes.planDetail),
  getKnockOn: get('plans/{id}/knock-on', "What policies would delete once a plan's objects are gone", shapes.knockOn),
  listPlanItems: get(
    'plans/{id}/items',
    "A plan's objects, in the order of deletion",
    shapes.planItems,
    shapes.planItemQuery,
  ),
  listClusters: get('clusters', 'The clusters and their fingerprints', pageOf(shapes.knownCluster)),
  listAudit: get('audit', 'The trail', shapes.auditPage, shapes.auditFilter),
  countAudit: get('audit/counts', "The trail's records, counted by fields", shapes.auditCounts, shapes.countQuery),
  exportAudit: {
    ...get(
      'audit/export',
      'The trail as a file, oldest first. A failure on the way breaks the connection',
      z.string(),
      shapes.exportQuery,
    ),
    files: Object.values(shapes.EXPORT_TYPES),
  },
  verifyAudit: get('audit/verify', "Check the trail's hash chain", shapes.chainCheck, shapes.chainQuery),
  getWhy: get('why', 'Why an object was deleted, or was not', shapes.why, shapes.whyQuery),
  getHistory: get('history', "An object's events, oldest first", shapes.history, shapes.historyQuery),
  getTree: get('tree', 'The ownership graph around an object', shapes.tree, shapes.treeQuery),
  listEvents: get('events', 'A range of the log, with the snapshot at its start', shapes.logPage, shapes.logQuery),
  verifyLog: get('replay/verify', 'Where the stored state departs from the log', shapes.verifyPage, shapes.verifyQuery),
  replay: post(
    'viewer',
    'replay',
    'What the log would have had deleted; it changes nothing',
    shapes.replayRequest,
    shapes.replayed,
  ),
  listPolicies: get('policies', 'The policies in force, as YAML', shapes.policyTexts),
  checkDraft: post(
    'viewer',
    'policies/check',
    'What is wrong with a draft; it changes nothing',
    shapes.draft,
    shapes.draftCheck,
  ),
  previewDraft: post(
    'viewer',
    'policies/preview',
    'Which findings a draft would change now; it changes nothing',
    shapes.draft,
    shapes.draftPreview,
  ),
  replayDraft: post(
    'viewer',
    'policies/replay',
    'What the log would have had deleted with a draft; it changes nothing',
    shapes.draftReplayRequest,
    shapes.draftReplay,
  ),
  rebuild: post('admin', 'rebuild', 'Make the stored state again from the log', shapes.rebuildRequest),
  approvePlans: post(
    'approver',
    'plans/approve',
    'Let plans go ahead, or take a rejection back',
    shapes.approvalDecision,
  ),
  rejectPlans: post('approver', 'plans/reject', "Keep plans' objects, under every policy", shapes.planDecision),
  pause: post('approver', 'pause', 'Hold deletions and marks', shapes.pauseDecision, shapes.paused),
  resume: post('approver', 'resume', 'End a pause', shapes.resumeDecision),
  acceptCluster: post(
    'admin',
    'clusters/accept',
    'Trust the cluster that now answers under a name',
    shapes.clusterDecision,
  ),
  retireCluster: post('admin', 'clusters/retire', 'Forget a cluster that is gone for good', shapes.clusterDecision),
  requestRestore: {
    ...post('approver', 'restores', 'Start to re-create what was deleted', shapes.restoreRequest, shapes.restore),
    status: 202,
  },
  getRestore: get('restores/{id}', 'How far a restore has come', shapes.restore),
  whoami: get('whoami', "The caller's name in the trail, and its role", shapes.whoami),
  signIn: post(
    'viewer',
    'sign-in',
    "Check a token, and exchange it if it is a log's sign-in link's",
    z.object({}),
    shapes.signedIn,
  ),
  getOpenApi: get('openapi.json', 'This document', z.looseObject({ openapi: z.string() })),
};

const ROLE_BY_ROUTE = new Map(
  Object.values(ROUTES).map(({ method, path, role }) => [
    `${method.toUpperCase()} ${shapes.API_PREFIX}/${path.replace(/\{(\w+)\}/g, ':$1')}`,
    role,
  ]),
);

/** The role for a route as the router spells it, or none if the table lacks the route. */
export const roleFor = (method: string, pattern: string): shapes.Role | undefined =>
  ROLE_BY_ROUTE.get(`${method === 'HEAD' ? 'GET' : method} ${pattern}`);
