import { type ReactNode, useState } from 'react';
import { number } from '../format.js';
import { linkWith, usePlace } from '../location.js';

export interface Column<Item> {
  readonly title: string;
  readonly cell: (item: Item) => ReactNode;
  /** `count` is set to the right, `tight` takes no more room than it needs, and `half` and `third` take that much. A `control` shows no title. */
  readonly fit?: 'count' | 'tight' | 'half' | 'third' | 'control';
}

interface TableProps<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly columns: readonly Column<Item>[];
  readonly keyOf: (item: Item) => string | number;
  /** How many rows show until all are asked for. */
  readonly first?: number;
}

export function Table<Item>({ label, items, columns, keyOf, first = Infinity }: TableProps<Item>): ReactNode {
  const [whole, setWhole] = useState(false);
  return (
    <>
      <div className="scroll" role="group" aria-label={label} tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map(({ title, fit }) => (
                <th key={title} scope="col" className={fit}>
                  {fit === 'control' ? <span className="unseen">{title}</span> : title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {items.slice(0, whole ? Infinity : first).map((item) => (
              <tr key={keyOf(item)}>
                {columns.map(({ title, cell, fit }) => (
                  <td key={title} className={fit} data-title={title}>
                    {cell(item)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {items.length > first && (
        <p className="foot">
          <button onClick={() => setWhole(!whole)}>{whole ? 'Show fewer' : `Show all ${number(items.length)}`}</button>
        </p>
      )}
    </>
  );
}

/** A page's cursor is in the URL, so the browser's Back goes to the page before. */
export function Pager({ next, onward = 'Next page' }: { next?: string; onward?: string }): ReactNode {
  const { cursor } = usePlace().parameters;
  if (cursor === undefined && next === undefined) return null;
  const link = (to: string | undefined, words: string): ReactNode => (
    <a className="button" href={linkWith({ cursor: to })} onClick={() => scrollTo(0, 0)}>
      {words}
    </a>
  );
  return (
    <nav className="pager" aria-label="Pages">
      {cursor !== undefined && link(undefined, 'First page')}
      {next !== undefined && link(next, onward)}
    </nav>
  );
}
