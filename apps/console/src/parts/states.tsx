import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { sentence, utc } from '../format.js';
import type { Tone } from '../words.js';

interface NoticeProps {
  readonly tone: Tone;
  /** A screen reader says it at once. */
  readonly alert?: boolean;
  readonly action?: ReactNode;
  readonly children: ReactNode;
}

export const Notice = ({ tone, alert, action, children }: NoticeProps): ReactNode => (
  <div className={`notice ${tone}`} role={alert ? 'alert' : undefined}>
    <div>{children}</div>
    {action}
  </div>
);

export const Failure = ({ error }: { error: Error | null }): ReactNode =>
  error && (
    <Notice tone="red" alert>
      {sentence(error.message)}
    </Notice>
  );

export const Empty = ({ title, children }: { title: string; children?: ReactNode }): ReactNode => (
  <div className="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Loading = ({ what = 'Loading' }: { what?: string }): ReactNode => (
  <div className="loading" role="status">
    <span>{what}…</span>
    <i />
    <i />
    <i />
  </div>
);

interface LoadedProps<Reply> {
  readonly query: UseQueryResult<Reply>;
  readonly children: (reply: Reply) => ReactNode;
}

/** An answer, or why there is none. One that could not be renewed stays, and says how old it is. */
export function Loaded<Reply>({ query, children }: LoadedProps<Reply>): ReactNode {
  const { data, dataUpdatedAt, errorUpdatedAt, isPlaceholderData } = query;
  // A query without an answer forgets its error while it asks again, which would make the notice flicker.
  const [last, setLast] = useState(query.error);
  if (query.error && query.error !== last) setLast(query.error);
  const error = query.error ?? (errorUpdatedAt > dataUpdatedAt ? last : null);
  return (
    <>
      {error && (
        <Notice tone="red" alert action={<button onClick={() => void query.refetch()}>Try again</button>}>
          {sentence(error.message)}
          {data !== undefined &&
            dataUpdatedAt > 0 &&
            `. This is how it was at ${utc(new Date(dataUpdatedAt).toISOString())}.`}
        </Notice>
      )}
      {data === undefined ? (
        !error && <Loading />
      ) : (
        <div className="loaded" aria-busy={isPlaceholderData}>
          {children(data)}
        </div>
      )}
    </>
  );
}
