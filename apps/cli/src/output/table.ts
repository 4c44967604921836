import { printable, styled } from './text.js';

export interface Column<Item> {
  readonly title: string;
  readonly cell: (item: Item) => string | number | undefined;
  /** Only with `-o wide`. */
  readonly wide?: boolean;
}

/** Lines with aligned cells. `widths` is carried from one page to the next, and only grows. */
export function align(rows: readonly (readonly string[])[], widths: number[] = []): string[] {
  const cells = rows.map((row) => row.map(printable));
  for (const row of cells) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}

/** A table in kubectl's manner, which may be printed page by page. */
export class Table<Item> {
  private readonly columns: readonly Column<Item>[];
  private readonly widths: number[] = [];

  constructor(columns: readonly Column<Item>[], wide: boolean) {
    this.columns = columns.filter((column) => wide || !column.wide);
  }

  render(items: readonly Item[]): string {
    if (items.length === 0) return '';
    const first = this.widths.length === 0;
    const rows = items.map((item) => this.columns.map(({ cell }) => String(cell(item) ?? '-')));
    const lines = align(first ? [this.columns.map(({ title }) => title), ...rows] : rows, this.widths);
    return lines.map((line, i) => `${first && i === 0 ? styled('bold', line) : line}\n`).join('');
  }
}
