import { randomUUID } from 'node:crypto';

const microseconds = (time) => new Date(time).toISOString().replace('Z', '000Z');

/** An audit event at the level Metadata, of a request that arrived at a time and took 10 ms. */
export function auditEvent(username, verb, objectRef, time, { uid, code = 200, query = '', ms = 10, ...more } = {}) {
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: randomUUID(),
    stage: 'ResponseComplete',
    requestURI: `/api/v1/${objectRef.resource}${query}`,
    verb,
    user: { username, groups: ['system:authenticated'] },
    sourceIPs: ['127.0.0.1'],
    userAgent: 'kubectl/v1.35.0 (linux/amd64)',
    objectRef: { apiVersion: 'v1', ...objectRef },
    responseStatus: { metadata: {}, code, ...(uid && { status: 'Success', details: { uid } }) },
    requestReceivedTimestamp: microseconds(time),
    stageTimestamp: microseconds(time + ms),
    ...more,
  };
}
