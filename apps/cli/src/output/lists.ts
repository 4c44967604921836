import { stringify as csv } from 'csv-stringify/sync';
import { stringify } from 'yaml';
import type { Format } from '../options.js';
import { type Column, Table } from './table.js';
import { jsonText, print, printable, remark } from './text.js';

export interface View<Item> {
  readonly columns: readonly Column<Item>[];
  /** Said on standard error instead of an empty table. */
  readonly none: string;
  readonly csv?: readonly Column<Item>[];
}

/** YAML 1.1 quoting, so that no reader takes a name such as `no` or `012345` for something else. */
export const yamlText = (value: unknown): string =>
  stringify(JSON.parse(JSON.stringify(value)), { lineWidth: 0, version: '1.1', aliasDuplicateObjects: false })
    .split('\n')
    .map(printable)
    .join('\n');

export const printValue = (value: unknown, format: Format): Promise<void> =>
  print(format === 'yaml' ? yamlText(value) : `${jsonText(value, format === 'ndjson' ? undefined : 2)}\n`);

function csvRows(rows: readonly (readonly (string | number | undefined)[])[]): string {
  // A leading space or a semicolon can hide a formula from the library's check, though not from a spreadsheet.
  const text = (cell: string): string => printable(cell).replace(/(^\s+|;\s*)(?=[=+\-@])/g, "$1'");
  return csv(
    rows.map((row) => row.map((cell) => (typeof cell === 'string' ? text(cell) : cell))),
    { escape_formulas: true },
  );
}

/** Prints a list as its pages come. `more` adds fields beside `items`. */
export async function printList<Item>(
  pages: AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>,
  view: View<Item>,
  format: Format,
  more: object = {},
): Promise<void> {
  const table = new Table(view.columns, format === 'wide');
  const cells = view.csv ?? view.columns;
  let count = 0;
  const page = (items: readonly Item[]): string => {
    switch (format) {
      case 'json':
        return (
          (count === 0 ? '{\n  "items": [\n' : ',\n') +
          items.map((item) => jsonText(item, 2).replace(/^/gm, '    ')).join(',\n')
        );
      case 'yaml':
        return (count === 0 ? 'items:\n' : '') + yamlText(items);
      case 'ndjson':
        return items.map((item) => `${jsonText(item)}\n`).join('');
      case 'csv':
        return csvRows([
          ...(count === 0 ? [cells.map(({ title }) => title)] : []),
          ...items.map((item) => cells.map(({ cell }) => cell(item))),
        ]);
      default:
        return table.render(items);
    }
  };
  for await (const items of pages) {
    if (items.length > 0) await print(page(items));
    count += items.length;
  }

  const hasMore = Object.keys(more).length > 0;
  if (count === 0 && (format === 'json' || format === 'yaml')) await printValue({ items: [], ...more }, format);
  else if (format === 'json') await print(`\n  ]${hasMore ? `,${jsonText(more, 2).slice(1)}` : '\n}'}\n`);
  else if (format === 'yaml' && hasMore) await print(yamlText(more));
  else if (count === 0 && format === 'csv') await print(page([]));
  else if (count === 0 && format !== 'ndjson') remark(view.none);
}
