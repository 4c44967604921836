// The phrases and the layout that `why` and `history` share.
import type { Attribution, BlindSpell } from '#contracts';
import { describe, toSecond } from '#ownership';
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

export function deleterText({ by, certain, plan, container, parent }: Attribution): string {
  const probably = certain ? '' : 'probably ';
  const who = by === 'Gleaner' ? `by Gleaner (plan ${plan})` : 'not by Gleaner';
  if (container) return `${probably}with its ${describe(container)}, ${who}`;
  if (!parent) return probably + who;
  return `${who}, after its parent ${describe(parent)}${parent.plan ? `, which Gleaner deleted (plan ${parent.plan})` : ''}`;
}

export function spellText({ since, until, reason }: BlindSpell): string {
  const ends = [since && `from ${toSecond(since)}`, until ? `until ${toSecond(until)}` : 'not over'];
  return `${ends.filter(Boolean).join(until ? ' ' : ', ')}: ${reason}`;
}
