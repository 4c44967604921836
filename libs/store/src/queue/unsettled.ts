// What must be put in force before anything more is judged.

/** Whether the policy cluster's objects have changed. */
export const POLICIES_DUE = 'exists (select from policy_sources where unsettled and cluster is not null)';

/** Whether a window may have opened or closed. */
export const windowsDue = (now: string): string =>
  `exists (select from window_sources where settle_at <= ${now} or settled_at > ${now})`;
