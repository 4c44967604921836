import type { ReactNode } from 'react';
import { type BlindSpell, type FieldChange, type History, type HistoryEvent, printable } from '#contracts';
import { authorLines, deleterText, blindPeriodText } from '#forensics';
import { capitalized, counted, sentence } from '../../format.js';
import { objectLink } from '../../links.js';
import { Coded, Time } from '../../parts/labels.js';
import { Empty, Notice } from '../../parts/states.js';
import { UnlinkedPruned } from '../../parts/unlinked-pruned.js';
import type { Label } from '../../words.js';

const TYPES: Record<HistoryEvent['type'], Label> = {
  created: ['Created', 'green'],
  relabeled: ['Relabelled', 'blue'],
  changed: ['Changed', 'violet'],
  deleted: ['Deleted', 'red'],
};

function Change({
  change: { field, key = '', change, before, after, digestOnly },
}: {
  change: FieldChange;
}): ReactNode {
  const line = (value: unknown): ReactNode => {
    const shown = digestOnly ? '(its value is not kept)' : typeof value === 'string' ? value : JSON.stringify(value);
    return (
      <>
        <span className="kind">{field === 'path' ? 'field' : field}</span>{' '}
        {printable([key, shown].filter((part) => part !== undefined && part !== '').join(' = '))}
      </>
    );
  };
  return (
    <>
      {change !== 'added' && <del>− {line(before)}</del>}
      {change !== 'removed' && <ins>+ {line(after)}</ins>}
    </>
  );
}

function Entry({ event, numbered, at }: { event: HistoryEvent; numbered: boolean; at?: number }): ReactNode {
  const { type, time, object, via, incarnation, diff, diffOmitted, createdAt, goneAfter, deletion } = event;
  return (
    <li className={`${TYPES[type][1]} ${at !== undefined && Date.parse(time) > at ? 'later' : ''}`}>
      <div className="row">
        <Coded code={type} labels={TYPES} />
        <a href={objectLink(object, time)} title="Show the graph at this time">
          <Time time={time} exact />
        </a>
        {numbered && <span className="chip">incarnation {incarnation}</span>}
      </div>
      {deletion && <small>It was deleted, {printable(deleterText(deletion))}</small>}
      {authorLines(event).map((line) => (
        <small key={line}>{capitalized(line)}</small>
      ))}
      {via === 'list' && createdAt && (
        <small>
          First seen in a list. It was created at <Time time={createdAt} />
        </small>
      )}
      {goneAfter && (
        <small>
          The deletion was not observed. It happened after <Time time={goneAfter} />
        </small>
      )}
      {!diff && type !== 'deleted' && <small>The version before it was pruned</small>}
      {diff && diff.length > 0 && (
        <div className="diff">
          {diff.map((change, i) => (
            <Change key={i} change={change} />
          ))}
        </div>
      )}
      {diffOmitted ? <small>and {counted(diffOmitted, 'more change')}</small> : null}
    </li>
  );
}

export const BlindPeriods = ({ periods }: { periods: readonly BlindSpell[] }): ReactNode =>
  periods.slice(-3).map((period, i) => (
    <Notice key={i} tone="violet">
      {printable(`${period.kind} in ${period.cluster} could not be read ${blindPeriodText(period)}`)}
      {i === 0 && periods.length > 3 && ` (and ${counted(periods.length - 3, 'time')} before)`}
    </Notice>
  ));

/** Newest first. Events after `at` are drawn hollow. */
export function Timeline({ history, at }: { history: History; at?: number }): ReactNode {
  const { items, next, absence, blindSpells, prunedBefore, unlinkedPrunedBefore } = history;
  if (absence) return <Empty title="No events">{sentence(absence.message)}</Empty>;
  const numbered = items.some(({ incarnation }) => incarnation > 1);
  return (
    <>
      <ol className="timeline">
        {items.map((event, i) => (
          <Entry key={i} event={event} numbered={numbered} at={at} />
        ))}
      </ol>
      {prunedBefore && next === undefined && (
        <Notice tone="grey">
          Events from before <Time time={prunedBefore} /> were pruned.
        </Notice>
      )}
      {next === undefined && <UnlinkedPruned before={unlinkedPrunedBefore} />}
      <BlindPeriods periods={blindSpells.filter(({ since }) => since !== undefined)} />
    </>
  );
}
