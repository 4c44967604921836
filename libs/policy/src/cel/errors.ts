/** An expression or a pattern that cannot be compiled. `offset` is where in its text. */
export class CompileError extends Error {
  constructor(
    message: string,
    readonly offset = 0,
  ) {
    super(message);
  }
}

/** Why an expression gave no result. Its message is shown and stored, so it holds only the policy's own text. */
export class ExpressionError extends Error {}

/** Raised inside a function or an operator, which do not know their place in the expression. Holds no object data. */
export class Fault extends Error {}

export const OPTIONAL_COMPARED = 'an optional is compared (use .orValue() or .hasValue() first)';
export const DIGEST_READ = 'an annotation is known only by its digest (read it by a constant key)';
