import type { RouteName } from './routes.js';

/** How many costly requests of each kind one process serves at once. It answers 429 to more. */
export const REQUEST_LIMITS = {
  exports: { most: 4, retrySeconds: 2, name: 'exports of the audit trail' },
  eventPages: { most: 4, retrySeconds: 1, name: 'reads of the event log' },
  replays: { most: 2, retrySeconds: 5, name: 'replays' },
  forecasts: { most: 4, retrySeconds: 2, name: 'forecasts' },
  checks: { most: 4, retrySeconds: 1, name: 'checks' },
} as const;

export type RequestLimit = keyof typeof REQUEST_LIMITS;

/** `getTree` counts only with `ifDeleted`. */
export const LIMITED_ROUTES: Readonly<Partial<Record<RouteName, RequestLimit>>> = {
  exportAudit: 'exports',
  listEvents: 'eventPages',
  replay: 'replays',
  replayDraft: 'replays',
  getTree: 'forecasts',
  getKnockOn: 'forecasts',
  previewDraft: 'forecasts',
  verifyAudit: 'checks',
  verifyLog: 'checks',
  checkDraft: 'checks',
};

/** How long to wait after a 429. The spread keeps clients that were refused together from coming back together. */
export const retryDelayMs = (retryAfter: string | null | undefined, chance: number): number =>
  Math.min(Math.max(Number(retryAfter) || 1, 1), 30) * 1000 * (1 + chance / 4);
