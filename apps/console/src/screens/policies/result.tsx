// What the preview and the replay of a draft share.
import type { UseMutationResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type LogGap, type Scope, scopeCaveat } from '#contracts';
import { counted, number, sentence } from '../../format.js';
import { Empty, Failure, Loading, Notice } from '../../parts/states.js';

interface ResultProps<Reply, Asked> {
  readonly run: UseMutationResult<Reply, Error, Asked>;
  /** What it would be asked now. */
  readonly asked: Asked;
  readonly idle: string;
  readonly children: (reply: Reply) => ReactNode;
}

export function Result<Reply extends { gaps: LogGap[]; scope?: Scope }, Asked>({
  run,
  asked,
  idle,
  children,
}: ResultProps<Reply, Asked>): ReactNode {
  if (run.isPending) return <Loading what="Judging" />;
  if (run.error) return <Failure error={run.error} />;
  if (!run.data) return <Empty title="Not run yet">{idle}</Empty>;
  return (
    <>
      {JSON.stringify(run.variables) !== JSON.stringify(asked) && (
        <Notice tone="amber">This is the result from before your last change. Run it again.</Notice>
      )}
      {run.data.scope && <Notice tone="grey">{scopeCaveat(run.data.scope)}</Notice>}
      {run.data.gaps.slice(0, 5).map(({ message }, i) => (
        <Notice key={i} tone="violet">
          {sentence(message)}
        </Notice>
      ))}
      {run.data.gaps.length > 5 && (
        <Notice tone="violet">The recorded state has {counted(run.data.gaps.length - 5, 'more gap')}.</Notice>
      )}
      {children(run.data)}
    </>
  );
}

export const Cut = ({ shown, of }: { shown: number; of: number }): ReactNode =>
  of > shown && (
    <p className="foot muted">
      The first {number(shown)} of {number(of)} are listed.
    </p>
  );
