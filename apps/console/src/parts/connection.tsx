import type { ReactNode } from 'react';
import { refresh, useStatus } from '../api/live.js';
import { type Connection, useConnection } from '../api/renewal.js';
import type { Tone } from '../words.js';
import { Time } from './labels.js';
import { Notice } from './states.js';

const TONES: Record<Connection, Tone> = { Connecting: 'grey', Live: 'green', Stale: 'amber', 'Not connected': 'red' };

export function ConnectionState(): ReactNode {
  const connection = useConnection();
  return (
    <span role="status" className={`dot ${TONES[connection]}`}>
      {connection}
    </span>
  );
}

/** A request that fails says so in its panel. One that hangs says nothing, so this does. */
export function StaleNotice(): ReactNode {
  const [connection, { dataUpdatedAt }] = [useConnection(), useStatus()];
  return (
    connection === 'Stale' && (
      <Notice tone="amber" alert action={<button onClick={() => void refresh()}>Try again</button>}>
        <strong>Gleaner is not answering.</strong>
        {dataUpdatedAt > 0 && (
          <>
            {' '}
            This is how it was at <Time time={new Date(dataUpdatedAt).toISOString()} />.
          </>
        )}
      </Notice>
    )
  );
}
