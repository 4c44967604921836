import { type ReactNode, useRef } from 'react';
import { iso, spanOf } from '#contracts';
import { useNow } from './labels.js';
import './day-picker.css';

interface Props {
  readonly label: string;
  /** The text of the field beside it. The calendar opens on that day. */
  readonly value: string;
  readonly onPick: (date: string) => void;
}

/** A button that opens the browser's calendar. The field beside it stays text, so that a time can be pasted. */
export function DayPicker({ label, value, onPick }: Props): ReactNode {
  const calendar = useRef<HTMLInputElement>(null);
  const time = spanOf(value, useNow())?.first;
  return (
    <span className="day-picker">
      <button
        type="button"
        aria-label={label}
        title={`${label}, in UTC`}
        onClick={() => calendar.current?.showPicker()}
      >
        <svg viewBox="0 0 16 16" aria-hidden>
          <path d="M2.5 3.5h11v10h-11zM2.5 6.5h11M5.5 2v3M10.5 2v3" />
        </svg>
      </button>
      <input
        ref={calendar}
        type="date"
        tabIndex={-1}
        aria-hidden
        value={iso(time)?.slice(0, 10) ?? ''}
        onChange={({ target }) => onPick(target.value)}
      />
    </span>
  );
}
