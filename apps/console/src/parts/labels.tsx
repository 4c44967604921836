import { type ReactNode, useEffect, useState } from 'react';
import { type Finding, type OwnerRef, formatDuration, printable } from '#contracts';
import { bareKind, describe } from '#ownership';
import { sentence, utc } from '../format.js';
import { objectLink, planLink, policyLink } from '../links.js';
import { type Label, REASON_WORDS, type Tone } from '../words.js';

export const Badge = ({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode => (
  <span className={`badge ${tone}`}>{children}</span>
);

/** A code that a later server adds shows as it is. */
export function Coded<Code extends string>({ code, labels }: { code: Code; labels: Record<Code, Label> }): ReactNode {
  const [words, tone] = labels[code] ?? [code, 'grey'];
  return <Badge tone={tone}>{words}</Badge>;
}

/** The object's cluster is shown unless it is `from`. `at` is the time at which the link opens it. */
export function ObjectName({ object, from, at }: { object: OwnerRef; from?: string; at?: string }): ReactNode {
  const href = objectLink(object, at);
  if (href === undefined) return <span className="name">{printable(describe(object, from ?? ''))}</span>;
  const { kind, namespace, name = '', cluster, displayName } = object;
  return (
    <span className="name">
      <a href={href}>
        {displayName === undefined && (
          <>
            <span className="kind" title={kind}>
              {bareKind(kind)}
            </span>{' '}
          </>
        )}
        {printable(displayName ?? (namespace === undefined ? name : `${namespace}/${name}`))}
      </a>
      {cluster !== from && (
        <>
          {' '}
          <span className="chip">{printable(cluster)}</span>
        </>
      )}
    </span>
  );
}

export const PlanName = ({ id }: { id?: string }): ReactNode =>
  id && (
    <a className="code" href={planLink(id)}>
      {id}
    </a>
  );

export const PolicyName = ({ name }: { name?: string }): ReactNode => name && <a href={policyLink(name)}>{name}</a>;

export const Why = ({ reason, message }: Pick<Finding, 'reason' | 'message'>): ReactNode => (
  <>
    {REASON_WORDS[reason] ?? reason}
    <small>{sentence(message)}</small>
  </>
);

export const Time = ({ time, exact }: { time: string; exact?: boolean }): ReactNode => (
  <time dateTime={time}>{utc(time, exact)}</time>
);

/** The browser's clock, renewed each second. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

export const Ago = ({ time }: { time: string }): ReactNode => (
  <time dateTime={time} title={utc(time)}>
    {formatDuration(useNow() - Date.parse(time))} ago
  </time>
);
