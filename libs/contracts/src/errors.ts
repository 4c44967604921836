export const EXIT = { done: 0, failed: 1, usage: 2, checkFailed: 3 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** A failure that the user can fix. Its message is one line with the cause and the fix, shown without a stack. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly exitStatus: ExitStatus = EXIT.failed,
  ) {
    super(message);
  }
}

/** Wrong flags, arguments or parameters: exit status 2, HTTP 400. */
export class UsageError extends UserError {
  constructor(message: string) {
    super(message, EXIT.usage);
  }
}

/** The caller's scope does not reach far enough: HTTP 403. */
export class ScopeError extends UserError {}

// These two avoid `instanceof Error`, which fails for errors made in another realm.
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' && message !== '' ? message : (codeOf(error) ?? String(error));
}
