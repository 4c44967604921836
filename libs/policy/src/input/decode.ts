import { TextDecoder } from 'node:util';
import { InputError } from './errors.js';

const SNIFFED_BYTES = 4;
const RESAVE = 'save it as UTF-8';

function encodingOf([a, b, c, d]: Uint8Array): string {
  if (a === 0x1f && b === 0x8b) throw new InputError('the file is compressed; unpack it with gunzip first');
  if ((a === 0 && b === 0) || (c === 0 && d === 0)) throw new InputError(`the file is binary or UTF-32; ${RESAVE}`);
  if ((a === 0xff && b === 0xfe) || b === 0) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || a === 0) return 'utf-16be';
  return 'utf-8';
}

/** Turns bytes, in chunks of any size, into text with plain line ends and no byte order marks. */
export class Decoder {
  private decoder?: TextDecoder;
  private early: Uint8Array = new Uint8Array();
  private held = '';
  private atLineStart = true;

  write(bytes: Uint8Array, last = false): string {
    if (!this.decoder) {
      bytes = this.early = Buffer.concat([this.early, bytes]);
      if (bytes.length < SNIFFED_BYTES && !last) return '';
      this.decoder = new TextDecoder(encodingOf(bytes), { fatal: true, ignoreBOM: true });
    }
    let text: string;
    try {
      text = this.held + this.decoder.decode(bytes, { stream: !last });
    } catch {
      throw new InputError(`the file is not valid ${this.decoder.encoding.toUpperCase()}, or is cut short; ${RESAVE}`);
    }
    if (text.includes('\0')) throw new InputError(`the file is binary, or mixes encodings; ${RESAVE}`);
    // A CRLF may be divided between two chunks.
    this.held = !last && text.endsWith('\r') ? '\r' : '';
    text = text.slice(0, text.length - this.held.length);
    if (text === '') return text;
    if (text.includes('\r')) text = text.replace(/\r\n?/g, '\n');
    // Files that were joined have a mark at the start of each part.
    if (text.includes('\ufeff')) text = text.replace(this.atLineStart ? /(^|\n)\ufeff/g : /(\n)\ufeff/g, '$1');
    this.atLineStart = text === '' || text.endsWith('\n');
    return text;
  }
}

export const decode = (content: Buffer | string): string =>
  new Decoder().write(typeof content === 'string' ? Buffer.from(content) : content, true);

export function countLines(text: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
