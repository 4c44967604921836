import { z } from 'zod';
import { type KindInfo, ALL_ROLES, type Role, UserError } from '#contracts';
import type { Cluster } from '#kube';
import { apiVersionOf, bareKind } from '#ownership';
import type { Identity } from './identity.js';

/** `role` is the one that RBAC gives, which holds everywhere. */
export type Reviewed = Identity & { readonly groups?: readonly string[] };

const reviewKind = (kind: string): KindInfo => {
  const singular = bareKind(kind).toLowerCase();
  const abilities = { namespaced: false, watchable: false, deletable: false };
  return { kind, version: 'v1', plural: `${singular}s`, singular, shortNames: [], ...abilities };
};
const TOKEN_REVIEW = reviewKind('TokenReview.authentication.k8s.io');
const ACCESS_REVIEW = reviewKind('SubjectAccessReview.authorization.k8s.io');

const user = z.object({
  username: z.string().optional(),
  uid: z.string().optional(),
  groups: z.array(z.string()).optional(),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});
const tokenStatus = z.object({
  authenticated: z.boolean().optional(),
  audiences: z.array(z.string()).optional(),
  user: user.optional(),
});
const accessStatus = z.object({ allowed: z.boolean() });

async function post<Status>(cluster: Cluster, kind: KindInfo, spec: object, shape: z.ZodType<Status>): Promise<Status> {
  const review = { apiVersion: apiVersionOf(kind), kind: bareKind(kind.kind), metadata: { name: '' }, spec };
  const answer = await cluster.create(kind, review);
  const status = shape.safeParse(answer === 'Exists' ? undefined : answer.status);
  if (status.success) return status.data;
  throw new UserError(`the answer to a ${review.kind} has no status; check the API server's address`);
}

async function mayUse(cluster: Cluster, { username, ...rest }: z.infer<typeof user>, role: Role): Promise<boolean> {
  const resourceAttributes = { verb: 'use', group: 'gleaner.dev', resource: 'roles', name: role };
  return (await post(cluster, ACCESS_REVIEW, { user: username, ...rest, resourceAttributes }, accessStatus)).allowed;
}

/** Asks the API server whose token this is, and for the highest role that it may use. */
export async function reviewToken(cluster: Cluster, token: string, audience?: string): Promise<Reviewed | undefined> {
  const audiences = audience === undefined ? undefined : [audience];
  const status = await post(cluster, TOKEN_REVIEW, { token, audiences }, tokenStatus);
  if (!status.authenticated || !status.user?.username) return undefined;
  // An authenticator that knows nothing of audiences accepts the token, and says so only by leaving this out.
  if (audience !== undefined && !status.audiences?.includes(audience)) return undefined;
  const actor = `kubernetes:${status.user.username}`;
  const { groups } = status.user;
  for (const role of ALL_ROLES.toReversed())
    if (await mayUse(cluster, status.user, role)) return { actor, role, groups };
  return { actor, groups };
}

/** Throws unless both kinds of review can be made. */
export async function tryReviews(cluster: Cluster): Promise<void> {
  await post(cluster, TOKEN_REVIEW, { token: 'gleaner-start-up-check' }, tokenStatus);
  await mayUse(cluster, { username: 'system:anonymous' }, 'viewer');
}
