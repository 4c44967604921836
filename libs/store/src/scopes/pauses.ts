import { type PauseScope, type ResumeDecision, type Scope, ScopeError, limitsInWords, scopeInWords } from '#contracts';
import { coversCluster } from '#ownership';
import type { Sql } from '../db/database.js';
import { lockPauses } from '../pauses/pauses.js';

/** A pause holds whole clusters, so a scope of some namespaces is never wide enough. */
export function requirePauseInside(scope: Scope, { cluster, policy }: PauseScope, doing: string): void {
  if (cluster !== undefined && coversCluster(scope, cluster)) return;
  const canNarrow = cluster === undefined && scope.some(({ namespaces }) => namespaces === undefined);
  throw new ScopeError(
    `${scopeInWords({ cluster, policy })} is wider than the scope in which you may ${doing} (${limitsInWords(scope)}); ${canNarrow ? 'give --cluster' : 'ask someone whose scope holds all of it'}`,
  );
}

/** Checks every pause that the decision can mean, and keeps them as they are until the transaction ends. */
export async function requireResumeInside(
  sql: Sql,
  scope: Scope,
  decision: ResumeDecision,
  actor: string,
): Promise<void> {
  const { id, name, cluster, policy } = decision;
  const picksOne = cluster === undefined && policy === undefined && (id ?? name) !== undefined;
  if (!picksOne) return requirePauseInside(scope, decision, 'resume');
  const seen = await lockPauses(sql);
  const meant = seen.filter((each) =>
    id === undefined ? each.name === name && (each.cluster === undefined || each.actor === actor) : each.id === id,
  );
  for (const each of meant) requirePauseInside(scope, each, 'resume');
  if (meant.length === 0)
    throw new ScopeError(
      `there is no such pause in the scope in which you may resume (${limitsInWords(scope)}); \`gleaner status\` lists them, and another person's name for one needs --cluster`,
    );
}
