import type { ReactNode } from 'react';
import type { FoundObject, ObjectRef } from '#contracts';
import { Coded, ObjectName, Time } from '../../parts/labels.js';
import { Table } from '../../parts/table.js';
import { STATE_LABELS } from '../object/words.js';

export const NOTHING_FOUND = 'No recorded object matches';

export const keyOf = ({ cluster, kind, uid }: ObjectRef): string => JSON.stringify([cluster, kind, uid]);

/** `at` is the time at which the links open their objects. */
export const ResultTable = ({ items, at }: { items: readonly FoundObject[]; at?: string }): ReactNode => (
  <Table
    label="Objects"
    items={items}
    keyOf={({ object }) => keyOf(object)}
    columns={[
      { title: 'Object', cell: ({ object }) => <ObjectName object={object} at={at} /> },
      { title: 'State', fit: 'tight', cell: ({ state }) => <Coded code={state} labels={STATE_LABELS} /> },
      { title: 'Created', fit: 'tight', cell: ({ createdAt }) => createdAt && <Time time={createdAt} /> },
      { title: 'Gone', fit: 'tight', cell: ({ goneAt }) => goneAt && <Time time={goneAt} /> },
    ]}
  />
);
