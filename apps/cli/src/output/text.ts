import { once } from 'node:events';
import { styleText } from 'node:util';

/** Controls, line breaks, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Users' text, unable to steer a terminal. */
export const printable = (text: string): string => text.replace(UNSAFE, escaped);

/** JSON that is safe on a terminal too: the escapes mean the same text. */
export const jsonText = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(UNSAFE, (character) =>
    character === '\n' ? character : escaped(character),
  );

export const styled = (style: Parameters<typeof styleText>[0], text: string): string =>
  process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Writes a result, and waits for a slow reader. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

/** Says something that is not a result. */
export const remark = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

const shellWord = (word: string): string =>
  /^[\w./:=@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A command that can be pasted into a shell. */
export const commandLine = (words: readonly string[]): string => words.map(shellWord).join(' ');
