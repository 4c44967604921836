import { type ReactNode, useEffect, useState } from 'react';
import { iso, printable } from '#contracts';
import { utc } from '../../format.js';
import { linkWith, replacePlace } from '../../location.js';
import { STEPS, type Stop, lastPosition, positionOf, stopBeside, timeAt } from './moments.js';

/** While it is dragged, the graph follows this far behind. */
const SETTLE_MS = 80;
const MOST_TICKS = 60;
const KEYS: Readonly<Record<string, -1 | 1>> = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/** `at` is the time in the URL, and without it the view is of the present. */
export function Slider({ stops, at }: { stops: readonly Stop[]; at?: number }): ReactNode {
  const [moved, setMoved] = useState<{ to?: number }>();
  useEffect(() => {
    if (!moved) return undefined;
    const timer = setTimeout(() => {
      replacePlace(linkWith({ at: iso(moved.to) }));
      setMoved(undefined);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [moved]);
  if (stops.length === 0) return null;

  const ms = moved ? moved.to : at;
  const time = iso(ms);
  const step = (direction: -1 | 1): void => setMoved({ to: stopBeside(stops, ms, direction) });
  const words = printable(time === undefined ? 'Now' : (stops.find((stop) => stop.ms === ms)?.words ?? 'In the past'));
  return (
    <div className="slider">
      <div className="row spread">
        <p>
          <strong>{words}</strong>{' '}
          <span className="muted">{time ? utc(time, true) : 'Drag back to see the graph as it was'}</span>
        </p>
        <div className="row">
          <button onClick={() => step(-1)}>Earlier</button>
          <button aria-disabled={time === undefined} onClick={() => step(1)}>
            Later
          </button>
          <button aria-disabled={time === undefined} onClick={() => setMoved({})}>
            Now
          </button>
        </div>
      </div>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={time ? `${words}, ${utc(time)}` : words}
        min={0}
        max={lastPosition(stops)}
        value={positionOf(stops, ms)}
        onChange={({ target }) => setMoved({ to: timeAt(stops, target.valueAsNumber) })}
        onKeyDown={(event) => {
          const direction = KEYS[event.key];
          if (!direction || event.altKey || event.shiftKey) return;
          event.preventDefault();
          step(direction);
        }}
      />
      <div className="ticks" aria-hidden>
        {stops.length <= MOST_TICKS &&
          stops.map((stop, i) => (
            <i key={i} title={stop.words} style={{ left: `${(100 * i * STEPS) / lastPosition(stops)}%` }} />
          ))}
      </div>
    </div>
  );
}
