// The layout that `why` and `history` share.
import { printable } from './text.js';

const COLUMNS = 100;

/** A line that must stay whole, such as a command to paste. */
export interface Verbatim {
  readonly verbatim: string;
}

function fold(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Lines beside a margin that only the first one shows. */
export function wrapped(margin: string, lines: readonly (string | Verbatim)[], wide: boolean): string {
  const folded = lines.flatMap((line) =>
    typeof line === 'string'
      ? fold(printable(line), wide ? Infinity : COLUMNS - margin.length)
      : printable(line.verbatim),
  );
  return (folded.length > 0 ? folded : [''])
    .map((line, i) => `${`${i === 0 ? margin : ' '.repeat(margin.length)}${line}`.trimEnd()}\n`)
    .join('');
}
