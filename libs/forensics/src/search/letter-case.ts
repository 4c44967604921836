// Postgres changes the case of other than ASCII letters only in some locales, so it is never asked to.
import { groupBy } from '#contracts';

const NOT_ASCII = /[^\0-\x7f]/gu;
/** No letter after this one has a case. */
const LAST_CASED = 0x1e943;

/** By way of the capital, so that both Greek sigmas are one letter. One letter never becomes two, as `ß` would. */
function foldLetter(letter: string): string {
  const folded = letter.toUpperCase().toLowerCase();
  return [...folded].length === 1 && folded > '\x7f' ? folded : letter;
}

/** Texts that differ only in letter case fold to the same text. */
export const foldCase = (text: string): string =>
  text.replace(NOT_ASCII, foldLetter).replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());

let otherCases: Map<string, string[]> | undefined;

/** The letters beyond ASCII that fold to those of a folded text, and what each folds to: the arguments of SQL's `translate`. */
export function caseTable(folded: string): [from: string, to: string] | undefined {
  const letters = [...new Set(folded.match(NOT_ASCII))];
  if (letters.length === 0) return undefined;
  otherCases ??= groupBy(
    Array.from({ length: LAST_CASED + 1 }, (_, code) => String.fromCodePoint(code)).filter(
      (letter) => foldLetter(letter) !== letter,
    ),
    foldLetter,
  );
  const from = letters.flatMap((letter) => otherCases?.get(letter) ?? []);
  return [from.join(''), from.map(foldLetter).join('')];
}
