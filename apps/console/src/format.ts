import { counted, printable } from '#contracts';

export { counted };

export const number = (count: number): string => count.toLocaleString('en');

export const sum = (counts: Iterable<number>): number => [...counts].reduce((all, count) => all + count, 0);

/** Always UTC, so that everyone in an incident reads the same time. */
export const utc = (time: string, exact = false): string => `${time.slice(0, exact ? 23 : 19).replace('T', ' ')} UTC`;

/** As `2d 03:59:07`, so that it is seen to run. */
export function countdown(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const days = Math.floor(seconds / 86_400);
  return (days > 0 ? `${days}d ` : '') + new Date(seconds * 1000).toISOString().slice(11, 19);
}

export const capitalized = (words: string): string => printable(words.charAt(0).toUpperCase() + words.slice(1));

/** The server's messages are clauses. A word that may be a name keeps its case. */
export const sentence = (message: string): string =>
  printable(message).replace(
    /^(?:its?|the|this|an?|no|there|none|nothing|something|cluster)\b(?= )/,
    (word) => word[0]?.toUpperCase() + word.slice(1),
  );
