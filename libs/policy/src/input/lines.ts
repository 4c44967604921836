import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { EXIT, UserError, codeOf } from '#contracts';
import { Decoder, EncodingError } from '#runtime';
import { InputError } from './errors.js';
import { STDIN, chunksOf, unreadable } from './files.js';

const LONGEST_LINE = 32 * 2 ** 20;

export interface Line {
  readonly text: string;
  /** `FILE:LINE` */
  readonly where: string;
}

/** No text starts with this control character. */
const GZIP_START = 0x1f;

/** Goes by the content, since standard input has no name, and a browser may unpack a file and keep its name. */
async function* unpacked(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const iterator = chunks[Symbol.asyncIterator]();
  const first = await iterator.next();
  if (first.done) return;
  const whole = (async function* () {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => iterator };
  })();
  try {
    // An error of either stream comes out of the last one.
    yield* first.value[0] === GZIP_START ? pipeline(whole, createGunzip(), () => undefined) : whole;
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new InputError('the gzip data is damaged or cut short here; copy the file again');
  }
}

/** The lines of a file, or of `-`, that are not blank. */
export async function* readLines(path: string, { gunzip = false } = {}): AsyncGenerator<Line> {
  const [name, decoder] = [path === STDIN ? '<stdin>' : path, new Decoder()];
  let [rest, count] = ['', 0];
  const linesIn = (bytes: Uint8Array, last: boolean): Line[] => {
    const texts = decoder.write(bytes, last).split('\n');
    texts[0] = rest + (texts[0] ?? '');
    rest = last ? '' : (texts.pop() ?? '');
    if (rest.length > LONGEST_LINE)
      throw new InputError(`the line is over ${LONGEST_LINE >> 20} MiB; check that this is the right file`);
    return texts.map((text) => ({ text, where: `${name}:${++count}` })).filter(({ text }) => text.trim() !== '');
  };
  try {
    const chunks = chunksOf({ path, name });
    for await (const chunk of gunzip ? unpacked(chunks) : chunks)
      // A line at a time, so that an error about invalid bytes names the line that holds them.
      for (let from = 0, end = 0; from < chunk.length; from = end)
        yield* linesIn(chunk.subarray(from, (end = chunk.indexOf('\n', from) + 1 || chunk.length)), false);
    yield* linesIn(new Uint8Array(), true);
  } catch (error) {
    if (error instanceof InputError || error instanceof EncodingError)
      throw new UserError(`${name}:${count + 1}: ${error.message}`);
    throw unreadable(error, path, EXIT.failed);
  }
}
