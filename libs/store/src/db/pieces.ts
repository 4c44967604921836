/** So many rows take the embedded database a few tens of milliseconds at most. */
export const ROWS_A_SHORT_READ = 250;

export function* piecesOf<Item>(items: readonly Item[]): Generator<readonly Item[]> {
  for (let from = 0; from < items.length; from += ROWS_A_SHORT_READ) yield items.slice(from, from + ROWS_A_SHORT_READ);
}

/** Reads for many items with a short statement for each piece, so that other work can come between. */
export async function inPieces<Item, Row>(
  items: readonly Item[],
  read: (piece: readonly Item[]) => Promise<readonly Row[]>,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (const piece of piecesOf(items)) for (const row of await read(piece)) rows.push(row);
  return rows;
}
