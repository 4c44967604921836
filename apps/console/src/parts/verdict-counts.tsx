import type { Verdict } from '#contracts';
import { number } from '../format.js';
import { type Parameters, linkTo } from '../links.js';
import { VERDICT_LABELS } from '../words.js';
import type { Column } from './table.js';

export const VERDICT_ORDER = Object.keys(VERDICT_LABELS) as Verdict[];

/** A column for each verdict, whose counts lead to those findings. */
export function verdictColumns<Row>(
  countsOf: (row: Row) => Readonly<Record<string, number | undefined>>,
  filterOf: (row: Row) => Parameters,
): Column<Row>[] {
  return VERDICT_ORDER.map((verdict) => ({
    title: verdict,
    fit: 'count',
    cell(row) {
      const count = countsOf(row)[verdict];
      if (!count) return <span className="muted">0</span>;
      return (
        <a className={`badge ${VERDICT_LABELS[verdict][1]}`} href={linkTo('findings', { ...filterOf(row), verdict })}>
          {number(count)}
        </a>
      );
    },
  }));
}
